//! Applies the earlier plans and deliveries to today's problem.

use std::path::{Path, PathBuf};

use wardpost_model::logistics::Problem;
use wardpost_model::{cut, sha256_hex};

use super::account::{Account, Applied};
use super::context::Context;
use super::record::StockCounted;
use super::rerun::Shipped;
use super::sources::{self, Sources};
use super::stored::OverridesFile;
use super::{baseline, replay};
use crate::table::InputError;

/// The earlier plans and deliveries.
#[derive(Default)]
pub struct History {
    sources: Sources,
    /// Whether this process wrote the folder's plan, which has then not been shipped.
    is_watching: bool,
}

impl History {
    /// Reads the `delivered` files for a plan that will be written to `folder`. `is_watching` says that this process
    /// has written one there already.
    pub fn read(delivered: &[PathBuf], folder: &Path, is_watching: bool) -> Result<Self, InputError> {
        Ok(Self { sources: Sources::read(delivered, folder)?, is_watching })
    }

    /// Whether writing a plan to `folder` replaces `file`.
    pub fn is_replaced(file: &Path, folder: &Path) -> bool {
        sources::is_overwritten(file, folder)
    }

    /// The file of unsettled incidents that the folder's plan wrote.
    pub(crate) fn overrides_file(&self) -> Option<&OverridesFile> {
        self.sources.plans[self.sources.output_plan?].overrides.as_ref()
    }

    /// Takes the deliveries off the needs of `problem`, and off its stock if that was counted before them.
    pub(in crate::supplies) fn apply(
        &self,
        context: &Context<'_>,
        problem: &mut Problem,
    ) -> Result<Applied, InputError> {
        let shipped = Shipped::of(&self.sources, context.as_of, self.is_watching);
        let mut applied = Applied::new(context);
        applied.notes.clone_from(&self.sources.notes);
        applied.baseline = baseline::choose(&self.sources.plans, &shipped);
        if self.sources.files.is_empty() {
            return Ok(applied);
        }
        let records = replay::records(&self.sources, &shipped, context.stock_sha256);
        let mut account = applied.subtract(records, context, problem)?;
        account.files = self.sources.files.iter().map(|file| file.name.clone()).collect();
        self.back_up_overwritten_files(&shipped, &mut account, &mut applied.notes);
        account.warnings.extend(shipped.own_output.map(|file| {
            format!(
                "{} is this command's own last plan, so it does not count as delivered; the plans before it do. \
                 If it has been shipped, give a copy of it to --delivered.",
                file.name
            )
        }));
        if !account.totals.is_empty() && self.is_stock_stale(&shipped, context) {
            account.warnings.push(
                "The stock is the same as for the delivered plan. If it has not been counted again, add --stock-counted before.".into(),
            );
        }
        applied.account = Some(account);
        Ok(applied)
    }

    /// Has the new plan keep a copy of each given file that it overwrites, and remember which plans those were.
    fn back_up_overwritten_files(
        &self,
        shipped: &Shipped<'_>,
        account: &mut Account,
        notes: &mut Vec<String>,
    ) {
        account.replaced.clone_from(&shipped.overwritten_plans);
        for file in &shipped.files {
            let Some(contents) = &file.backup else { continue };
            account.replaced.extend(self.sources.plan_ids(file));
            let extension = if file.path.ends_with("plan.json") { "json" } else { "csv" };
            let name = format!("delivered-{}.{extension}", cut(&sha256_hex(contents), 10));
            notes.push(format!("This plan replaces {}, which is kept beside it as {name}.", file.name));
            account.copies.push((name, contents.clone()));
        }
    }

    /// Whether the stock is said to be counted after the shipments, and yet is what a shipped plan started with.
    fn is_stock_stale(&self, shipped: &Shipped<'_>, context: &Context<'_>) -> bool {
        let mut plans = self.sources.plans.iter().filter(|plan| shipped.has_plan(&plan.id));
        context.stock_counted == StockCounted::After
            && plans.any(|plan| plan.stock_sha256 == context.stock_sha256)
    }
}
