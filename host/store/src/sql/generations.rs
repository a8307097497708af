//! Statements on remembered generations, their files, rollbacks and replicas.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wardpost_model::sha256_hex;

use crate::engine::{Database, Parameters, Transaction, params};
use crate::error::{Error, Result};
use crate::types::{Contents, Manifest, NewGeneration, Rollback, SavedConfiguration, SavedGeneration};

/// How far back `rollback` can go. Each may hold a large feed.
const KEPT_GENERATIONS: i64 = 5;

/// Several times as far back as one can go in a row. Each is a few hashes.
const KEPT_WITHDRAWN: usize = 20;

/// More machines than share one store. Each new container adds one, so the least recently changed are forgotten.
const KEPT_REPLICAS: i64 = 1000;

/// Written in about a millisecond, which is then the most that a call's commit waits for a save.
const PIECE_BYTES: usize = 256 << 10;

/// Pieces are saved before the generation that names them, so young ones are kept even if none does.
const PIECE_GRACE_MICROSECONDS: i64 = 10 * 60 * 1_000_000;

fn text(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::unavailable)
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(Error::unavailable)
}

/// The generation of `files` that a gateway reaches by going forward from `after`. Without `after`, the newest.
fn caught_up(
    generations: &[SavedGeneration],
    files: &Manifest,
    after: Option<Timestamp>,
) -> Option<Timestamp> {
    let has_files = |generation: &&SavedGeneration| generation.files == *files;
    let found = match generations.iter().position(|generation| Some(generation.time) == after) {
        Some(position) => generations.iter().take(position + 1).rfind(has_files),
        None => generations.iter().find(has_files),
    };
    found.map(|generation| generation.time)
}

impl Database {
    pub(crate) fn save_generation(
        &mut self,
        configuration: &str,
        NewGeneration { files, contents, rollback: known, reinstated }: &NewGeneration,
        after: Option<Timestamp>,
    ) -> Result<Option<Timestamp>> {
        if let Some(time) = caught_up(&self.generations(configuration)?, files, after) {
            return Ok(Some(time));
        }
        let now = Timestamp::now().as_microsecond();
        for (sha256, bytes) in contents {
            self.save(sha256, bytes, now)?;
        }

        let transaction = self.begin()?;
        if let Some(time) = caught_up(&transaction.generations(configuration)?, files, after) {
            return Ok(Some(time));
        }
        if let Some(mut rollback) = transaction.rollback(configuration)? {
            if Some(rollback.time) != *known {
                return Ok(None);
            }
            rollback.withdrawn.retain(|withdrawn| withdrawn != files && !reinstated.contains(withdrawn));
            save_rollback(&transaction, configuration, rollback)?;
        }
        transaction.execute(
            "INSERT INTO generations (configuration, time, files) VALUES ($1, $2, $3)",
            params![configuration, now, text(files)?],
        )?;
        transaction.execute(
            "DELETE FROM generations WHERE configuration = $1 AND id NOT IN
             (SELECT id FROM generations WHERE configuration = $1 ORDER BY id DESC LIMIT $2)",
            params![configuration, KEPT_GENERATIONS],
        )?;
        transaction.commit()?;
        self.remove_unused_pieces(now)?;
        Ok(Timestamp::from_microsecond(now).ok())
    }

    fn save(&mut self, sha256: &str, bytes: &[u8], now: i64) -> Result<()> {
        // Pieces that are there already must outlast another gateway's tidying until the generation names them.
        let transaction = self.begin()?;
        transaction.execute(
            "UPDATE file_pieces SET time = $1 WHERE sha256 = $2 AND number = 0",
            params![now, sha256],
        )?;
        transaction.commit()?;
        let count = "SELECT COUNT(*) FROM file_pieces WHERE sha256 = $1";
        let saved: i64 = self.one(count, params![sha256])?;
        for (number, piece) in (0..).zip(bytes.chunks(PIECE_BYTES)).filter(|(number, _)| *number >= saved) {
            let transaction = self.begin()?;
            transaction.execute(
                "INSERT INTO file_pieces (sha256, number, time, contents) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
                params![sha256, number, now, piece],
            )?;
            transaction.commit()?;
        }
        Ok(())
    }

    fn remove_unused_pieces(&mut self, now: i64) -> Result<()> {
        let old = "SELECT sha256 FROM file_pieces WHERE number = 0 AND time < $1";
        let transaction = self.begin()?;
        let mut unused = strings(&transaction, old, params![now - PIECE_GRACE_MICROSECONDS])?;
        let in_use = "SELECT files FROM generations UNION SELECT target_files FROM rollbacks";
        for files in strings(&transaction, in_use, params![])? {
            parse::<Manifest>(&files)?.values().flatten().for_each(|sha256| _ = unused.remove(sha256));
        }
        // A withdrawn configuration is needed to know it again with other keys.
        let withdrawn =
            transaction.all("SELECT configuration, withdrawn FROM rollbacks", params![], |row| {
                Ok((row.get::<String>(0)?, parse::<Vec<Manifest>>(&row.get::<String>(1)?)?))
            })?;
        for (configuration, manifests) in withdrawn {
            for sha256 in manifests.iter().filter_map(|files| files.get(&configuration)?.as_ref()) {
                unused.remove(sha256);
            }
        }
        for sha256 in unused {
            transaction.execute("DELETE FROM file_pieces WHERE sha256 = $1", params![sha256])?;
        }
        transaction.commit()
    }

    pub(crate) fn generations(&self, configuration: &str) -> Result<Vec<SavedGeneration>> {
        let select = "SELECT time, files FROM generations WHERE configuration = $1 ORDER BY id DESC";
        self.all(select, params![configuration], |row| {
            Ok(SavedGeneration { time: row.get(0)?, files: parse(&row.get::<String>(1)?)? })
        })
    }

    pub(crate) fn saved_configurations(&self) -> Result<Vec<SavedConfiguration>> {
        let rows = self.all("SELECT configuration, files FROM generations", params![], |row| {
            Ok((row.get::<String>(0)?, parse::<Manifest>(&row.get::<String>(1)?)?))
        })?;
        let mut saved = Vec::new();
        for (path, files) in rows {
            let Some(Some(sha256)) = files.get(&path) else { continue };
            let Some(contents) = self.file(sha256)? else { continue };
            saved.push(SavedConfiguration { path, contents, files });
        }
        Ok(saved)
    }

    pub(crate) fn contents(&self, files: &Manifest) -> Result<Contents> {
        let mut contents = Contents::new();
        for (path, sha256) in files.iter().filter_map(|(path, sha256)| Some((path, sha256.as_ref()?))) {
            let damaged = || Error::unavailable(format!("its copy of {path} is damaged"));
            contents.insert(sha256.clone(), self.file(sha256)?.ok_or_else(damaged)?);
        }
        Ok(contents)
    }

    pub(crate) fn file(&self, sha256: &str) -> Result<Option<Arc<[u8]>>> {
        let select = "SELECT contents FROM file_pieces WHERE sha256 = $1 ORDER BY number";
        let mut bytes = Vec::new();
        self.all(select, params![sha256], |piece| piece.get::<Vec<u8>>(0).map(|piece| bytes.extend(piece)))?;
        Ok((sha256_hex(&bytes) == sha256).then(|| bytes.into()))
    }

    pub(crate) fn roll_back(&mut self, configuration: &str, from: Timestamp, to: Timestamp) -> Result<bool> {
        let transaction = self.begin()?;
        let generations = transaction.generations(configuration)?;
        let [latest, previous, ..] = generations.as_slice() else { return Ok(false) };
        if (latest.time, previous.time) != (from, to) {
            return Ok(false);
        }
        transaction.execute(
            "DELETE FROM generations WHERE id = (SELECT MAX(id) FROM generations WHERE configuration = $1)",
            params![configuration],
        )?;
        let earlier = transaction.rollback(configuration)?.into_iter().flat_map(|earlier| earlier.withdrawn);
        let withdrawn = [latest.files.clone()].into_iter().chain(earlier).collect();
        let rollback = Rollback { time: Timestamp::now(), to: previous.clone(), withdrawn };
        save_rollback(&transaction, configuration, rollback)?;
        transaction.announce()?;
        transaction.commit().map(|()| true)
    }

    pub(crate) fn rollback(&self, configuration: &str) -> Result<Option<Rollback>> {
        let select =
            "SELECT time, target_time, target_files, withdrawn FROM rollbacks WHERE configuration = $1";
        let mut found = self.all(select, params![configuration], |row| {
            let to = SavedGeneration { time: row.get(1)?, files: parse(&row.get::<String>(2)?)? };
            Ok(Rollback { time: row.get(0)?, to, withdrawn: parse(&row.get::<String>(3)?)? })
        })?;
        Ok(found.pop())
    }

    pub(crate) fn withdraw(&mut self, configuration: &str, files: Manifest) -> Result<()> {
        let transaction = self.begin()?;
        let Some(mut rollback) = transaction.rollback(configuration)? else { return Ok(()) };
        // At the end, so that many changes of keys cannot push out the files whose contents are kept.
        if !rollback.withdrawn.contains(&files) {
            rollback.withdrawn.push(files);
        }
        save_rollback(&transaction, configuration, rollback)?;
        transaction.commit()
    }

    pub(crate) fn replica(&self, configuration: &str, id: &str) -> Result<Option<String>> {
        let select = "SELECT state FROM replicas WHERE configuration = $1 AND id = $2";
        self.optional(select, params![configuration, id])
    }

    pub(crate) fn save_replica(&mut self, configuration: &str, id: &str, state: &str) -> Result<()> {
        let transaction = self.begin()?;
        transaction.execute(
            "INSERT INTO replicas (configuration, id, time, state) VALUES ($1, $2, $3, $4)
             ON CONFLICT (configuration, id) DO UPDATE SET time = $3, state = $4",
            params![configuration, id, Timestamp::now(), state],
        )?;
        transaction.execute(
            "DELETE FROM replicas WHERE configuration = $1 AND id NOT IN
             (SELECT id FROM replicas WHERE configuration = $1 ORDER BY time DESC LIMIT $2)",
            params![configuration, KEPT_REPLICAS],
        )?;
        transaction.commit()
    }
}

fn save_rollback(transaction: &Transaction<'_>, configuration: &str, rollback: Rollback) -> Result<()> {
    let Rollback { time, to, mut withdrawn } = rollback;
    withdrawn.retain(|files| *files != to.files);
    withdrawn.truncate(KEPT_WITHDRAWN);
    transaction.execute(
        "INSERT INTO rollbacks (configuration, time, target_time, target_files, withdrawn) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (configuration) DO UPDATE SET time = $2, target_time = $3, target_files = $4, withdrawn = $5",
        params![configuration, time, to.time, text(&to.files)?, text(&withdrawn)?],
    )?;
    Ok(())
}

fn strings(database: &Database, sql: &str, parameters: Parameters<'_>) -> Result<HashSet<String>> {
    Ok(database.all(sql, parameters, |row| row.get(0))?.into_iter().collect())
}
