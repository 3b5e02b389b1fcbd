//! Which runs the verdict is about: the last to start or end in the folder, or those that a merge brought.

use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::files::write_atomically;
use super::folder::Reports;
use super::format::pretty;
use super::record::Record;
use crate::scenario::json;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Latest {
    pub runs: Vec<String>,
    /// A merge must have every shard, where a shard's own folder has only the one.
    pub is_merge: bool,
    /// What the merge could not read.
    pub errors: Vec<String>,
}

fn path(reports: &Reports) -> PathBuf {
    reports.root.join("runs").join("latest")
}

impl Latest {
    pub fn of(record: &Record) -> Self {
        Self { runs: vec![record.id.clone()], ..Self::default() }
    }

    /// Where the folder does not say, it is the last of `records` with its other shards.
    pub fn read(reports: &Reports, records: &[Record]) -> Self {
        json::read(&path(reports)).unwrap_or_else(|_| {
            let runs = last_with_shards(records, |_| true).into_iter().map(|record| record.id.clone()).collect_vec();
            Self { is_merge: runs.len() > 1, runs, errors: Vec::new() }
        })
    }

    pub fn save(&self, reports: &Reports) -> Result<()> {
        write_atomically(&path(reports), pretty(self).as_bytes())
    }

    pub fn among<'a>(&self, records: &'a [Record]) -> Vec<&'a Record> {
        records.iter().filter(|record| self.runs.contains(&record.id)).collect()
    }
}

/// The last of `records` that `suits`, with its other shards.
pub(crate) fn last_with_shards(records: &[Record], suits: impl Fn(&Record) -> bool) -> Vec<&Record> {
    let Some(last) = records.iter().rfind(|record| suits(record)) else { return Vec::new() };
    let shards = records.iter().rev().filter(|record| suits(record) && record.is_of_same_run(last));
    shards.unique_by(|record| record.shard.stream(0)).collect()
}
