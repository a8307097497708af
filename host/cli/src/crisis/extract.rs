//! `wardpost crisis extract`: shows what each report claims.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use wardpost_crisis::{Claim, Extractor, Gazetteer, HouseholdSize, Report, input};

use super::gateway::{planner, start_gateway};
use super::{claims, progress};
use crate::config_file::ConfigFile;
use crate::failure::Failure;
use crate::model;

/// How many requests a model gets at once. It hides most of the wait for a hosted model, and stays under the smallest
/// plans' rate limits.
const MODEL_REQUESTS: usize = 4;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    input: ReportArguments,
    /// Print one JSON object for each report
    #[arg(long)]
    json: bool,
}

/// The arguments of every command that reads reports.
#[derive(clap::Args)]
pub(super) struct ReportArguments {
    /// CSV, JSON Lines, RSS, or one report a line
    #[arg(value_name = "REPORTS")]
    reports: PathBuf,
    /// The column that holds the text [default: found by its usual names]
    #[arg(long, value_name = "NAME")]
    text_column: Option<String>,
    /// Prefer places in this country, given by its ISO code
    #[arg(long, value_name = "COUNTRY")]
    area: Option<String>,
    /// A table of more places, such as camps and villages
    #[arg(long, value_name = "FILE")]
    places: Option<PathBuf>,
    /// How many people a family or a household counts as
    #[arg(long, value_name = "N", default_value_t)]
    pub(super) household_size: HouseholdSize,
    /// Let this model read the reports, instead of the built-in rules
    #[arg(long, value_name = "NAME", requires = "model_url")]
    model: Option<String>,
    /// Its OpenAI-compatible base URL, up to /chat/completions; the key is read from WARDPOST_MODEL_KEY
    #[arg(long, value_name = "URL", requires = "model")]
    model_url: Option<String>,
}

impl ReportArguments {
    pub(super) fn gazetteer(&self) -> Result<Arc<Gazetteer>, Failure> {
        let added = self.places.as_deref().map(input::places).transpose().map_err(Failure::input)?;
        Gazetteer::new(self.area.as_deref(), added.unwrap_or_default()).map(Arc::new).map_err(Failure::input)
    }

    pub(super) fn reports(&self) -> Result<Vec<Report>, Failure> {
        input::reports(&self.reports, self.text_column.as_deref()).map_err(Failure::input)
    }

    pub(super) fn files(&self) -> Vec<PathBuf> {
        [&self.reports].into_iter().chain(&self.places).cloned().collect()
    }

    /// Each report's claims, in order. The caller has guarded the reports.
    pub(super) async fn claims(
        &self,
        extractor: &Extractor,
        reports: &[Report],
    ) -> Result<Vec<Vec<Claim>>, Failure> {
        let model = self.model.as_ref().zip(self.model_url.as_ref());
        let model = model.map(|(name, url)| model::named(name, url)).transpose()?;
        let read = async |index: usize| {
            let report = &reports[index];
            let Some(model) = &model else { return Ok(extractor.claims(report)) };
            match extractor.claims_by(model, report).await {
                Ok(Some(claims)) => return Ok(claims),
                Ok(None) => tracing::warn!(
                    "the model's answer on report {} is not valid, so the rules read it",
                    report.row
                ),
                Err(error) if error.is_specific_to_task() => {
                    tracing::warn!(
                        "the model did not read report {}, so the rules read it ({error})",
                        report.row
                    );
                }
                Err(error) => {
                    return Err(Failure::job(format!("cannot read report {}: {error}", report.row)));
                }
            }
            Ok(extractor.claims(report))
        };
        let (progress, mut done) = (progress::bar("Reading reports"), 0);
        let claims = stream::iter(0..reports.len()).map(read).buffered(MODEL_REQUESTS);
        let counted = claims.inspect(|_| {
            done += 1;
            progress(done, reports.len());
        });
        counted.try_collect().await
    }
}

pub(super) async fn run(Arguments { input, json }: &Arguments, config: &ConfigFile) -> Result<(), Failure> {
    let (gazetteer, reports) = (input.gazetteer()?, input.reports()?);
    let gateway = start_gateway(config, Vec::new()).await?;
    let screened = planner(&gateway).screen(reports, progress::bar("Guarding reports")).await;
    gateway.flush().await;
    let (hostile, believed): (Vec<_>, Vec<_>) =
        screened.map_err(Failure::job)?.into_iter().partition(|screened| screened.is_hostile);
    let reports: Vec<Report> = believed.into_iter().map(|screened| screened.report).collect();
    let extractor = Extractor::new(gazetteer, &reports).with_household_size(input.household_size);
    let found = input.claims(&extractor, &reports).await?;

    let mut rows: Vec<_> = reports.iter().map(|report| report.row).zip(found).collect();
    for screened in hostile {
        let rules = screened.alert.map(|alert| alert.rules.join(", ")).unwrap_or_default();
        tracing::warn!("report {} is quarantined ({rules}), so it makes no claim", screened.report.row);
        rows.push((screened.report.row, Vec::new()));
    }
    rows.sort_by_key(|(row, _)| *row);
    let mut output = BufWriter::new(io::stdout().lock());
    let write = if *json { claims::write_json } else { claims::write_table };
    write(&mut output, &rows).and_then(|()| output.flush()).map_err(Failure::output)
}
