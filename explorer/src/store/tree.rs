//! The files of an engine's latest search, for the page that draws it.
//!
//! They are scripts, since a page that was opened from a file may load nothing else. Edges are only ever added, so an
//! open page can follow a run. They are not a format that lasts.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::files::write_atomically;
use super::folder::Reports;
use super::shard::Shard;
use crate::engine::{Checks, Subject};

/// One engine's folder, with a part for each shard.
pub(crate) struct StoredTree {
    pub folder: PathBuf,
    pub parts: Vec<Part>,
}

/// The edges of one run.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Part {
    /// The names of its files end in this.
    pub(super) key: String,
    pub(super) series: String,
    pub(super) shard: Shard,
    pub(super) started: Timestamp,
    pub engine: Subject,
    pub limits: Checks,
    pub(super) growth: Growth,
    /// A running search says so every second, so a page can tell that it has died.
    pub(super) updated: Timestamp,
    pub(super) chunks: usize,
    pub(super) kept_edges: u64,
    pub(super) grown_edges: u64,
    pub(super) failing_edges: u64,
    /// The finding of each failure that was kept, where that is known.
    pub(super) findings: Vec<Option<String>>,
    /// How many failures of each invariant were kept.
    pub(super) kept_failures: BTreeMap<String, u64>,
    /// For each cell of ground, the edge that first reached it, or 0.
    pub(super) reached: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Growth {
    Running,
    Finished,
    Interrupted,
    Failed,
}

/// The file `name` calls the page's function of the same name, less any key.
pub(super) fn write_script(folder: &Path, name: &str, content: &impl Serialize) -> Result<()> {
    let (function, content) = (name.split('-').next().unwrap_or(name), serde_json::to_string(content)?);
    write_atomically(&folder.join(format!("{name}.js")), format!("tree.{function}({content})").as_bytes())
}

fn read_script<T: DeserializeOwned>(folder: &Path, name: &str) -> Option<T> {
    let text = fs::read_to_string(folder.join(format!("{name}.js"))).ok()?;
    serde_json::from_str(text.split_once('(')?.1.strip_suffix(')')?).ok()
}

impl Part {
    pub(super) fn save(&self, folder: &Path) -> Result<()> {
        write_script(folder, &format!("part-{}", self.key), self)
    }

    fn file_names(&self) -> impl Iterator<Item = String> {
        let chunks = (0..self.chunks)
            .flat_map(|chunk| ["lines", "inputs"].map(|sort| format!("{sort}-{}-{chunk}.js", self.key)));
        chunks.chain(["scene", "part"].map(|sort| format!("{sort}-{}.js", self.key)))
    }

    /// Whether the two are different shards of one run.
    fn is_beside(&self, other: &Self) -> bool {
        self.series == other.series && self.shard.stream(0) != other.shard.stream(0)
    }
}

impl StoredTree {
    pub(super) fn of(reports: &Reports, engine: &Subject) -> Self {
        Self::read(reports.root.join("trees").join(engine.file_name()))
    }

    fn read(folder: PathBuf) -> Self {
        let read = |key: &String| read_script(&folder, &format!("part-{key}")).filter(|part: &Part| part.key == *key);
        let parts = Self::keys(&folder).iter().filter_map(read).collect();
        Self { folder, parts }
    }

    pub(super) fn keys(folder: &Path) -> Vec<String> {
        let keys: Vec<String> = read_script(folder, "head").unwrap_or_default();
        keys.into_iter().filter(|key| key.chars().all(|letter| letter.is_ascii_hexdigit())).collect()
    }

    /// Those that have a part.
    pub fn all(reports: &Reports) -> Vec<Self> {
        let folders = fs::read_dir(reports.root.join("trees")).into_iter().flatten().flatten();
        folders.map(|entry| Self::read(entry.path())).filter(|tree| !tree.parts.is_empty()).collect()
    }

    /// Of the ground, by any part.
    pub fn reached_share(&self) -> f64 {
        let cells = self.parts.first().map_or(0, |part| part.reached.len());
        let is_reached = |&cell: &usize| self.parts.iter().any(|part| part.reached.get(cell) > Some(&0));
        (0..cells).filter(is_reached).count() as f64 / cells.max(1) as f64
    }

    /// Lists `part`, whose files are there, in place of all but its other shards.
    pub(super) fn replace_with(&mut self, part: Part) -> Result<()> {
        let replaced: Vec<_> =
            self.parts.extract_if(.., |old| !old.is_beside(&part)).filter(|old| old.key != part.key).collect();
        self.parts.push(part);
        self.parts.sort_by_key(|part| part.shard.stream(0));
        write_script(&self.folder, "head", &self.parts.iter().map(|part| &part.key).collect_vec())?;
        for name in replaced.iter().flat_map(Part::file_names) {
            fs::remove_file(self.folder.join(name)).ok();
        }
        Ok(())
    }

    /// Copies its parts into `reports`, unless later ones are there.
    pub(super) fn copy(&self, reports: &Reports) -> Result<()> {
        for part in &self.parts {
            let mut into = Self::of(reports, &part.engine);
            let progress = |part: &Part| (part.started, part.updated);
            if into.parts.iter().any(|old| !old.is_beside(part) && progress(old) >= progress(part)) {
                continue;
            }
            for name in part.file_names() {
                let bytes = fs::read(self.folder.join(&name));
                let bytes = bytes.with_context(|| format!("cannot read {name} in {}", self.folder.display()))?;
                write_atomically(&into.folder.join(name), &bytes)?;
            }
            into.replace_with(part.clone())?;
        }
        Ok(())
    }
}
