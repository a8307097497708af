//! `wardpost learn`: writes the configuration that the audit log calls for, and shows what it would change.

mod destination;
mod loading;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use wardpost_generation::{Generation, check_commands};
use wardpost_learn::{Proposal, Provenance, Usage, relocate, write_cases};
use wardpost_model::config::Cases;
use wardpost_model::{Judged, Origin};
use wardpost_store::{AuditLog, Error as StoreError, Filter};

use self::destination::Destination;
use self::loading::{DraftLoader, Present};
use crate::config_file::ConfigFile;
use crate::failure::Failure;
use crate::output::print_line;
use crate::replay::{JudgedRecords, Tally, as_text, replay};
use crate::time::{local, parse_time};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  wardpost learn -o learnt.toml --since 24h")]
pub(crate) struct Arguments {
    #[command(flatten)]
    config: ConfigFile,
    /// Where to write the new configuration; the cases of NAME.toml go in NAME.cases.toml
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Only calls at or after this time: 2h (ago), 2026-03-01 or 2026-03-01T14:30:00Z
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<Timestamp>,
    /// Replace those files if they exist
    #[arg(long)]
    force: bool,
}

/// The records to learn from.
struct Period {
    log: AuditLog,
    filter: Filter,
}

/// A new configuration that stops none of the ordinary calls that it was learnt from.
struct Draft {
    text: String,
    generation: Generation,
    /// The lines of its replay, which may be too many for memory.
    changes: File,
    tally: Tally,
}

pub(crate) async fn run(Arguments { config, output, since, force }: Arguments) -> Result<(), Failure> {
    let original = (!config.is_absent()).then(|| config.path());
    let destination = Destination::new(output, original, force)?;
    let present = Present::load(&config).await?;
    let policy = present.generation.policy();
    let text = match destination.is_elsewhere() {
        true => relocate(policy.config()).map_err(Failure::input)?,
        false => policy.config().source.text().to_owned(),
    };

    let log = AuditLog::open(&config.store()?).await.map_err(|error| match error {
        StoreError::Missing(_) => Failure::job(format!("there is no call to learn from: {error}")),
        error => error.into(),
    })?;
    let mut provenance = present.provenance(&log).await?;
    // The log is read more than once, and a gateway may be adding to it.
    let period = Period { log, filter: Filter { since, until: Some(Timestamp::now()), ..Filter::default() } };
    let mut usage = Usage::new(policy);
    period.read(&mut usage, &mut provenance).await?;

    let (mut proposal, loader) = (Proposal::new(&usage), DraftLoader::new(&destination.configuration)?);
    let mut draft = period.draft(&mut proposal, &text, &provenance, &loader).await?;
    let cases = write_cases(&proposal, draft.generation.policy(), present.cases.as_ref())
        .await
        .map_err(Failure::job)?;
    let checked = loader.load(&draft.text, Some(&cases.text), Some(&draft.generation)).await?;
    match (check_commands(checked.config()), check_commands(policy.config())) {
        (Err(fault), Ok(())) => {
            return Err(Failure::input(format!("{fault}; name a file beside the present one after -o")));
        }
        (Err(fault), Err(_)) => tracing::warn!("{fault}"),
        (Ok(()), _) => {}
    }
    destination.write(&draft.text, &cases.text)?;

    proposal.report().iter().chain(&cases.broken).try_for_each(|line| print_line(line))?;
    let replayed = draft.changes.rewind().and_then(|()| io::copy(&mut draft.changes, &mut io::stdout()));
    replayed.map_err(Failure::output)?;
    draft.tally.log("they were made under another configuration");
    advise(&destination, original, checked.cases_passed());
    Ok(())
}

impl Period {
    async fn records(&self) -> Result<JudgedRecords, Failure> {
        JudgedRecords::list(&self.log, self.filter.clone()).await
    }

    /// Fails if no call can be learnt from.
    async fn read(&self, usage: &mut Usage<'_>, provenance: &mut Provenance<'_>) -> Result<(), Failure> {
        let (mut records, mut foreign) = (self.records().await?, 0);
        while let Some((time, record)) = records.next().await? {
            if provenance.is_foreign(&record) {
                foreign += u64::from(record.origin == Origin::Arguments);
            } else {
                provenance.adopt(&record);
                usage.observe(time, &record).await;
            }
        }
        if usage.is_empty() {
            let since = self.filter.since.map(|since| format!(" since {}", local(since))).unwrap_or_default();
            return Err(Failure::job(match (usage.passed_over(), foreign) {
                (0, 0) => format!("there is no call to learn from{since}; let your agents work first"),
                (refused, foreign) => format!(
                    "there is no call to learn from{since} (denied or held: {refused}, made under another configuration: \
                     {foreign}); give the same --config as the gateway has"
                ),
            }));
        }
        if provenance.is_borrowing() {
            tracing::warn!(
                "this configuration has never served, so its agents' calls under any other are learnt from"
            );
        }
        Ok(())
    }

    /// Replays the log against `proposal`, and withdraws each rule that stops an ordinary call, until none does.
    async fn draft(
        &self,
        proposal: &mut Proposal<'_>,
        present_text: &str,
        provenance: &Provenance<'_>,
        loader: &DraftLoader,
    ) -> Result<Draft, Failure> {
        let unwritable = |error: io::Error| Failure::job(format!("cannot write a temporary file: {error}"));
        loop {
            let text = proposal.configuration(present_text, provenance).map_err(Failure::job)?;
            let generation = loader.load(&text, None, None).await?;
            let (mut lines, mut at_fault) =
                (BufWriter::new(tempfile::tempfile().map_err(unwritable)?), BTreeSet::new());
            let is_foreign = |record: &Judged| provenance.is_foreign(record);
            let tally =
                replay(generation.policy(), self.records().await?, is_foreign, |time, record, change| {
                    at_fault
                        .extend(change.ok().and_then(|decision| proposal.rule_at_fault(record, decision)));
                    writeln!(lines, "{}", as_text(time, record, change)).map_err(unwritable)
                });
            let tally = tally.await?;
            if at_fault.is_empty() {
                let changes = lines.into_inner().map_err(|error| unwritable(error.into_error()))?;
                return Ok(Draft { text, generation, changes, tally });
            }
            proposal.withdraw(&at_fault);
        }
    }
}

/// Says what was written, and how to put it to use.
fn advise(destination: &Destination, original: Option<&Path>, cases_passed: usize) {
    let (file, cases) = (destination.configuration.display(), destination.cases.display());
    tracing::info!("wrote {file} and {cases} (cases passed: {cases_passed})");
    if destination.is_elsewhere() {
        tracing::warn!(
            "{file} is in another folder, so its relative paths are written in full; a gateway that is started on it \
             there runs its servers in that folder, and does not protect the files in the old one"
        );
    }
    match original {
        None => tracing::info!("read it, and then give `wrap` and `hook` its full path after --config"),
        Some(_) if destination.is_in_place() => {}
        Some(original) => tracing::info!(
            "read them, and then save them over {} and {}",
            original.display(),
            Cases::beside(original).display()
        ),
    }
}
