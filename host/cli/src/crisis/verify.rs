//! `wardpost crisis verify`: runs the planner, and signs what it finds.

use std::collections::HashSet;
use std::path::PathBuf;

use jiff::Timestamp;
use wardpost_crisis::planner::{Credibility, Screened, VerifyInputs};
use wardpost_crisis::verified::{Findings, Signer};
use wardpost_crisis::{Extractor, input};

use super::extract::ReportArguments;
use super::gateway::{planner, start_gateway};
use super::progress::bar;
use super::tools::Sources;
use crate::config_file::ConfigFile;
use crate::failure::Failure;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    verification: VerificationArguments,
    /// Where to write the signed incidents
    #[arg(short, long, value_name = "FILE", default_value = "verified.json")]
    output: PathBuf,
}

/// The arguments that name the planner's inputs.
#[derive(clap::Args)]
pub(super) struct VerificationArguments {
    #[command(flatten)]
    pub(super) input: ReportArguments,
    /// An officer's table that confirms, corrects, adds or strikes out incidents. Repeat it for several; a later one wins
    #[arg(long, value_name = "FILE")]
    overrides: Vec<PathBuf>,
    /// A table of publishers and how far each is believed, from 0 to 1
    #[arg(long, value_name = "FILE")]
    credibility: Option<PathBuf>,
    #[command(flatten)]
    sources: Sources,
}

pub(super) async fn run(
    Arguments { verification, output }: Arguments,
    config: &ConfigFile,
) -> Result<(), Failure> {
    let text = verification.run(config).await?;
    crate::output::write(&output, text.as_bytes())
}

impl VerificationArguments {
    /// Every file that its outcome depends on.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        let own = self.overrides.iter().chain(&self.credibility).cloned();
        self.input.files().into_iter().chain(self.sources.files()).chain(own).collect()
    }

    /// Runs the planner, and returns the text of `verified.json`.
    pub(super) async fn run(&self, config: &ConfigFile) -> Result<String, Failure> {
        let (reports, gazetteer) = (self.input.reports()?, self.input.gazetteer()?);
        let officer = crate::user::login().unwrap_or_else(|| "the officer".into());
        let overrides =
            input::override_files(&self.overrides, &gazetteer, &officer).map_err(Failure::input)?;
        let publishers =
            self.credibility.as_deref().map(input::credibility).transpose().map_err(Failure::input)?;
        let credibility = Credibility::new(publishers.unwrap_or_default());
        self.sources.check()?;
        let signer = Signer::open(&config.state_folder()?).map_err(Failure::job)?;

        let undated =
            reports.iter().filter(|report| report.time.is_none()).map(|report| report.row).collect();
        let gateway = start_gateway(config, self.sources.arguments()).await?;
        let planner = planner(&gateway);
        let screened = planner.screen(reports, bar("Guarding reports")).await.map_err(Failure::job)?;
        let believed = Screened::believed(&screened);
        let extractor = Extractor::new(gazetteer, &believed).with_household_size(self.input.household_size);
        let claims = self.input.claims(&extractor, &believed).await?;
        let reports = Screened::with_claims(screened, claims, &extractor);
        let inputs = VerifyInputs { extractor: &extractor, credibility: &credibility, overrides: &overrides };
        let mut findings = planner.verify(&reports, &inputs, bar("Verifying incidents")).await;
        gateway.flush().await;

        findings.override_files = self.overrides.iter().map(|file| file.display().to_string()).collect();
        explain_undated(&mut findings, &undated);
        summarise(reports.len(), &findings);
        tracing::info!("signed with the key {}", signer.public_key());
        Ok(signer.sign(&findings, Timestamp::now()))
    }
}

/// Names the lack of dates as the cause where a claim found no record and all its reports are among the `undated` rows.
fn explain_undated(findings: &mut Findings, undated: &HashSet<usize>) {
    let mut count = 0;
    for rejected in &mut findings.rejected {
        let is_undated = !rejected.rows.is_empty() && rejected.rows.iter().all(|row| undated.contains(row));
        if is_undated && matches!(rejected.reason.as_str(), "no_record" | "contradicted") {
            rejected
                .message
                .insert_str(0, "Its reports have no date, so only recent records could confirm it. ");
            count += 1;
        }
    }
    if count > 0 {
        tracing::warn!(
            "claims rejected whose reports have no date: {count}. Only recent records can confirm those; \
             add a column of dates, such as 2024-12-31, or confirm them with --overrides"
        );
    }
}

fn summarise(reports: usize, Findings { incidents, rejected, alerts, .. }: &Findings) {
    tracing::info!(
        "reports: {reports}; incidents accepted: {}; claims rejected: {}; texts quarantined: {}",
        incidents.len(),
        rejected.len(),
        alerts.len()
    );
    if incidents.is_empty() && rejected.iter().any(|rejected| rejected.reason == "source_unavailable") {
        tracing::warn!(
            "no official source answered; give one with --official, or confirm incidents with --overrides"
        );
    }
}
