//! Reads the `--delivered` files, and the `plan.json` files beside them and in the output folder.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::list;
use super::record::{Delivery, day_of, fingerprint_of};
use super::stored::StoredPlan;
use crate::table::{File, InputError};

/// The files that tell of earlier plans and deliveries.
#[derive(Default)]
pub(super) struct Sources {
    pub(super) files: Vec<DeliveredFile>,
    /// Every `plan.json` that is given, beside a given file, or in the output folder.
    pub(super) plans: Vec<StoredPlan>,
    /// The index of the output folder's plan.
    pub(super) output_plan: Option<usize>,
    pub(super) notes: Vec<String>,
    /// The index of each `plan.json` that was looked for, by its real path. None if it could not be read.
    plans_by_path: HashMap<PathBuf, Option<usize>>,
}

/// One `--delivered` file.
pub(super) struct DeliveredFile {
    pub(super) name: String,
    pub(super) path: PathBuf,
    pub(super) rows: Vec<Delivery>,
    /// The index of the stored plan whose shipments these are.
    pub(super) plan: Option<usize>,
    /// Whether it is that plan as it was written.
    pub(super) is_unedited: bool,
    /// Its contents, if the new plan will overwrite it.
    pub(super) backup: Option<Vec<u8>>,
}

/// Whether writing a plan to `folder` overwrites `file`.
pub(super) fn is_overwritten(file: &Path, folder: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    real(file).is_some_and(|file| {
        ["plan.csv", "plan.json"].iter().any(|name| real(&folder.join(name)).as_ref() == Some(&file))
    })
}

impl Sources {
    /// Reads the `delivered` files for a plan that will be written to `folder`.
    pub(super) fn read(delivered: &[PathBuf], folder: &Path) -> Result<Self, InputError> {
        let mut sources = Self::default();
        sources.output_plan = sources.find_plan(&folder.join("plan.json"));
        for given in delivered {
            let file = sources.read_file(given, folder)?;
            sources.files.push(file);
        }
        Ok(sources)
    }

    /// The ids of the plans whose shipments a file holds.
    pub(super) fn plan_ids(&self, file: &DeliveredFile) -> BTreeSet<String> {
        let of_rows: BTreeSet<_> = file.rows.iter().filter_map(|row| row.plan.as_ref()).collect();
        of_rows.into_iter().chain(file.plan.map(|index| &self.plans[index].id)).cloned().collect()
    }

    fn read_file(&mut self, given: &Path, folder: &Path) -> Result<DeliveredFile, InputError> {
        let (file, name) = (File::read(given)?, given.display().to_string());
        let path = given.canonicalize().unwrap_or_else(|_| given.into());
        let plan_beside = self.find_plan(&path.with_file_name("plan.json"));
        let backup = is_overwritten(given, folder).then(|| fs::read(given)).transpose();
        let backup = backup.map_err(|error| file.error(format!("cannot read it: {error}")))?;
        let mut delivered =
            DeliveredFile { name, path, rows: Vec::new(), plan: None, is_unedited: true, backup };
        if !file.is_workbook() && file.text()?.trim_start().starts_with('{') {
            let plan = StoredPlan::read(&file)?;
            delivered.rows = plan.shipments(&delivered.name);
            delivered.plan =
                Some(self.plans_by_path.get(&delivered.path).copied().flatten().unwrap_or_else(|| {
                    self.plans.push(plan);
                    self.plans.len() - 1
                }));
        } else {
            self.read_table(&file, &mut delivered, plan_beside)?;
        }
        Ok(delivered)
    }

    /// Reads a plan that was not asked for, once, and returns its index. A fault in it is only noted.
    fn find_plan(&mut self, path: &Path) -> Option<usize> {
        *self.plans_by_path.entry(path.canonicalize().ok()?).or_insert_with(|| {
            let plan = File::read(path).and_then(|file| StoredPlan::read(&file));
            let note = |fault| self.notes.push(format!("An earlier plan is not used: {fault}."));
            self.plans.push(plan.map_err(note).ok()?);
            Some(self.plans.len() - 1)
        })
    }

    fn read_table(
        &mut self,
        file: &File,
        delivered: &mut DeliveredFile,
        plan_beside: Option<usize>,
    ) -> Result<(), InputError> {
        let list::List { mut rows, is_plan, has_status } =
            list::read(file, &delivered.name, &mut self.notes)?;
        let ids: HashSet<_> = rows.iter().filter_map(|row| row.plan.clone()).collect();
        if !is_plan && ids.is_empty() && delivered.backup.is_some() {
            return Err(file.error("the new plan would replace this list; keep it under another name"));
        }
        let fingerprint = fingerprint_of(&rows);
        // A plan.csv of version 1 has no id, nor has one with no rows.
        let lacks_id = is_plan && ids.is_empty();
        let wrote_this_table = |index: &usize| {
            let plan = &self.plans[*index];
            let is_sibling = Some(*index) == plan_beside && delivered.path.ends_with("plan.csv");
            ids.contains(&plan.id)
                || lacks_id && (is_sibling || !rows.is_empty() && plan.fingerprint() == fingerprint)
        };
        delivered.plan = [plan_beside, self.output_plan].into_iter().flatten().find(wrote_this_table);
        let plan = delivered.plan.map(|index| &self.plans[index]);
        delivered.is_unedited = !has_status && plan.is_some_and(|plan| plan.fingerprint() == fingerprint);
        for row in rows.iter_mut().filter(|_| lacks_id) {
            row.plan = Some(plan.map_or(&fingerprint, |plan| &plan.id).clone());
            row.date = row.date.or(plan.map(|plan| day_of(plan.created)));
        }
        delivered.rows = rows;
        Ok(())
    }
}
