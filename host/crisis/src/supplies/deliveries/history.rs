//! Reads the `--delivered` files and the plans beside them, and picks the records that apply to today's plan.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use jiff::SignedDuration;
use wardpost_model::logistics::Problem;
use wardpost_model::{cut, sha256_hex};

use super::account::Applied;
use super::context::Context;
use super::list;
use super::record::{Delivery, StockCounted, day_of, fingerprint_of};
use super::stored::{Baseline, OverridesFile, StoredPlan};
use crate::table::{File, InputError};

/// How old a plan must be to have been shipped, when the command that wrote it is run again. Sooner, the officer is
/// correcting it. Later, it is the next day.
const NEXT_DAY: SignedDuration = SignedDuration::from_hours(12);

/// The earlier plans and deliveries.
#[derive(Default)]
pub struct History {
    sources: Vec<Source>,
    /// Every `plan.json` that is given, beside a given file, or in the folder.
    plans: Vec<StoredPlan>,
    /// The index of the folder's.
    in_folder: Option<usize>,
    /// Whether this process wrote the folder's plan, which has then not been shipped.
    is_watching: bool,
    notes: Vec<String>,
}

/// One `--delivered` file.
struct Source {
    name: String,
    path: PathBuf,
    rows: Vec<Delivery>,
    /// The stored plan whose shipments these are.
    plan: Option<usize>,
    /// Whether it is that plan as it was written.
    is_unedited: bool,
    /// Its contents, if the new plan will replace it.
    replaced: Option<Vec<u8>>,
}

impl History {
    /// Reads the `delivered` files for a plan that will be written to `folder`. `is_watching` says that this process
    /// has written one there already.
    pub fn read(delivered: &[PathBuf], folder: &Path, is_watching: bool) -> Result<Self, InputError> {
        let (mut history, mut opened) = (Self { is_watching, ..Self::default() }, HashMap::new());
        history.in_folder = history.open(&folder.join("plan.json"), &mut opened);
        for given in delivered {
            let (file, name) = (File::read(given)?, given.display().to_string());
            let path = given.canonicalize().unwrap_or_else(|_| given.clone());
            let beside = history.open(&path.with_file_name("plan.json"), &mut opened);
            let mut source =
                Source { name, path, rows: Vec::new(), plan: None, is_unedited: true, replaced: None };
            if Self::is_replaced(given, folder) {
                source.replaced =
                    Some(fs::read(given).map_err(|error| file.error(format!("cannot read it: {error}")))?);
            }
            if !file.is_workbook() && file.text()?.trim_start().starts_with('{') {
                let plan = StoredPlan::read(&file)?;
                source.rows = plan.shipments(&source.name);
                source.plan = Some(opened.get(&source.path).copied().flatten().unwrap_or_else(|| {
                    history.plans.push(plan);
                    history.plans.len() - 1
                }));
            } else {
                history.read_table(&file, &mut source, beside)?;
            }
            history.sources.push(source);
        }
        Ok(history)
    }

    /// Whether writing a plan to `folder` replaces `file`.
    pub fn is_replaced(file: &Path, folder: &Path) -> bool {
        let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        real(file).is_some_and(|file| {
            ["plan.csv", "plan.json"].iter().any(|name| real(&folder.join(name)).as_ref() == Some(&file))
        })
    }

    /// The file of unsettled incidents that the folder's plan wrote.
    pub(crate) fn overrides_file(&self) -> Option<&OverridesFile> {
        self.plans[self.in_folder?].overrides.as_ref()
    }

    /// Opens a plan that was not asked for, once. A fault in it is only noted.
    fn open(&mut self, path: &Path, opened: &mut HashMap<PathBuf, Option<usize>>) -> Option<usize> {
        *opened.entry(path.canonicalize().ok()?).or_insert_with(|| {
            let plan = File::read(path).and_then(|file| StoredPlan::read(&file));
            self.plans.push(
                plan.map_err(|fault| self.notes.push(format!("An earlier plan is not used: {fault}.")))
                    .ok()?,
            );
            Some(self.plans.len() - 1)
        })
    }

    fn read_table(
        &mut self,
        file: &File,
        source: &mut Source,
        beside: Option<usize>,
    ) -> Result<(), InputError> {
        let list::List { mut rows, is_plan, has_status } = list::read(file, &source.name, &mut self.notes)?;
        let ids: HashSet<_> = rows.iter().filter_map(|row| row.plan.clone()).collect();
        if !is_plan && ids.is_empty() && source.replaced.is_some() {
            return Err(file.error("the new plan would replace this list; keep it under another name"));
        }
        let fingerprint = fingerprint_of(&rows);
        // A plan.csv of version 1 has no id, nor has one with no rows.
        let is_nameless = is_plan && ids.is_empty();
        let is_behind = |index: &usize| {
            let (plan, is_sibling) =
                (&self.plans[*index], Some(*index) == beside && source.path.ends_with("plan.csv"));
            ids.contains(&plan.id)
                || is_nameless && (is_sibling || !rows.is_empty() && plan.fingerprint() == fingerprint)
        };
        source.plan = [beside, self.in_folder].into_iter().flatten().find(is_behind);
        let plan = source.plan.map(|index| &self.plans[index]);
        source.is_unedited = !has_status && plan.is_some_and(|plan| plan.fingerprint() == fingerprint);
        for row in rows.iter_mut().filter(|_| is_nameless) {
            row.plan = Some(plan.map_or(&fingerprint, |plan| &plan.id).clone());
            row.date = row.date.or(plan.map(|plan| day_of(plan.created)));
        }
        source.rows = rows;
        Ok(())
    }

    /// Takes the deliveries off the needs of `problem`, and off its stock if that was counted before them.
    pub(in crate::supplies) fn apply(
        &self,
        context: &Context<'_>,
        problem: &mut Problem,
    ) -> Result<Applied, InputError> {
        let mut applied = Applied::new(context);
        applied.notes.clone_from(&self.notes);
        let (drafts, sources): (Vec<_>, Vec<_>) =
            self.sources.iter().partition(|it| self.draft(it, context).is_some());
        // A draft stands for the plans that were in its place.
        let draft = drafts.first().and_then(|source| self.draft(source, context));
        let restored =
            draft.and_then(|plan| plan.delivered.as_ref()).map(|it| it.replaced.clone()).unwrap_or_default();
        let mut shipped: BTreeSet<_> = sources.iter().flat_map(|source| self.ids(source)).collect();
        let given = shipped.clone();
        shipped.extend(restored.iter().cloned());
        applied.baseline = self.baseline(&shipped);
        if self.sources.is_empty() {
            return Ok(applied);
        }

        let mut records = Vec::new();
        for (number, source) in sources.iter().enumerate() {
            records.extend(source.rows.iter().map(|row| Delivery { source: number, ..row.clone() }));
        }
        let mut remembered = self.remembered(&shipped, &restored, context);
        let mut is_given_again = HashMap::new();
        for row in &mut remembered {
            row.is_superseded = match &row.plan {
                Some(plan) => given.contains(plan),
                None => *is_given_again.entry(row.file.clone()).or_insert_with(|| {
                    Path::new(&row.file)
                        .canonicalize()
                        .is_ok_and(|path| sources.iter().any(|it| it.path == path))
                }),
            };
        }
        records.extend(remembered);
        adopt_ids(&mut records);

        let mut account = applied.subtract(records, context, problem)?;
        account.files = self.sources.iter().map(|source| source.name.clone()).collect();
        account.replaced = restored;
        for (source, contents) in
            sources.iter().filter_map(|source| Some((source, source.replaced.as_ref()?)))
        {
            account.replaced.extend(self.ids(source));
            let extension = if source.path.ends_with("plan.json") { "json" } else { "csv" };
            let name = format!("delivered-{}.{extension}", cut(&sha256_hex(contents), 10));
            applied
                .notes
                .push(format!("This plan replaces {}, which is kept beside it as {name}.", source.name));
            account.copies.push((name, contents.clone()));
        }
        account.warnings.extend(drafts.first().map(|source| {
            format!(
                "{} is this command's own last plan, so it does not count as delivered; the plans before it do. \
                 If it has been shipped, give a copy of it to --delivered.",
                source.name
            )
        }));
        let is_stale =
            |plan: &StoredPlan| shipped.contains(&plan.id) && plan.stock_sha256 == context.stock_sha256;
        if context.stock_counted == StockCounted::After
            && !account.totals.is_empty()
            && self.plans.iter().any(is_stale)
        {
            account.warnings.push(
                "The stock is the same as for the delivered plan. If it has not been counted again, add --stock-counted before.".into(),
            );
        }
        applied.account = Some(account);
        Ok(applied)
    }

    /// The plan behind `source`, if that is only this command's own output, which must not be fed back.
    fn draft(&self, source: &Source, context: &Context<'_>) -> Option<&StoredPlan> {
        let plan = &self.plans[source.plan.filter(|_| source.replaced.is_some() && source.is_unedited)?];
        let is_recent = context.as_of.duration_since(plan.as_of?) < NEXT_DAY;
        Some(plan).filter(|_| {
            (self.is_watching || is_recent)
                && plan.delivered.as_ref().is_some_and(|it| !it.replaced.is_empty())
        })
    }

    /// The ids of the plans whose shipments a file holds.
    fn ids(&self, source: &Source) -> BTreeSet<String> {
        let of_rows: BTreeSet<_> = source.rows.iter().filter_map(|row| row.plan.as_ref()).collect();
        of_rows.into_iter().chain(source.plan.map(|index| &self.plans[index].id)).cloned().collect()
    }

    /// The deliveries that the `shipped` plans were made with, and the shipments of the `restored` ones.
    fn remembered(
        &self,
        shipped: &BTreeSet<String>,
        restored: &BTreeSet<String>,
        context: &Context<'_>,
    ) -> Vec<Delivery> {
        let mut rows = Vec::new();
        for (number, plan) in (self.sources.len()..).zip(&self.plans) {
            let (is_shipped, is_recounted) =
                (shipped.contains(&plan.id), plan.stock_sha256 != context.stock_sha256);
            for record in plan.records() {
                let mut row = Delivery { source: number, is_remembered: true, ..record.clone() };
                if is_shipped {
                    row.known_to.insert(plan.id.clone());
                    row.date = row.date.or(plan.as_of.map(day_of));
                    row.precedes_stock |= is_recounted || plan.stock_counted == StockCounted::After;
                } else if !row.known_to.is_disjoint(shipped) {
                    row.precedes_stock |= is_recounted;
                } else if !row.plan.as_ref().is_some_and(|id| restored.contains(id)) {
                    continue;
                }
                rows.push(row);
            }
        }
        rows
    }

    /// The newest of the `shipped` plans, or else the newest plan at hand.
    fn baseline(&self, shipped: &BTreeSet<String>) -> Option<Baseline> {
        let compared = self.plans.iter().filter_map(|plan| Some(&plan.changes.as_ref()?.since));
        let compared = compared.filter(|since| shipped.contains(&since.plan)).cloned();
        self.plans
            .iter()
            .map(StoredPlan::baseline)
            .chain(compared)
            .max_by_key(|it| (shipped.contains(&it.plan), it.created))
    }
}

/// Gives the rows of a `plan.csv` that has lost its id the id of a plan with the very same shipments.
fn adopt_ids(records: &mut [Delivery]) {
    let ids = records.iter().filter_map(|row| row.plan.as_ref());
    let full: HashMap<_, _> =
        ids.filter_map(|id| Some((id.split_once('-')?.0.to_owned(), id.clone()))).collect();
    // A plan that was made with those rows already counted has only sent the same again.
    let distinct: HashSet<_> = (records.iter())
        .filter_map(|row| {
            row.plan.clone().filter(|id| full.get(id).is_some_and(|it| row.known_to.contains(it)))
        })
        .collect();
    for id in records.iter_mut().filter_map(|row| row.plan.as_mut()).filter(|id| !distinct.contains(*id)) {
        if let Some(adopted) = full.get(id) {
            id.clone_from(adopted);
        }
    }
}
