//! What one run did. While the run goes on, its record is also its checkpoint.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::folder::write_durably;
use super::format::{self, FORMAT};
use super::{Reports, VERSION, json_files, pretty};
use crate::checks::Tallies;
use crate::engine::Subject;
use crate::scenario::Name;

/// The content of a file in `runs/`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Record {
    format: u32,
    /// The name of its file.
    pub id: String,
    /// `explore`, `campaign` or `replay`.
    pub command: String,
    /// Of Jostle.
    pub version: String,
    /// Of the git checkout that it ran in.
    pub commit: Option<String>,
    /// The search follows from it.
    pub seed: u64,
    /// Its share of the seed's trees.
    pub shard: Shard,
    #[schemars(with = "String")]
    pub(crate) started: Timestamp,
    /// Time spent so far.
    pub seconds: f64,
    /// The time that it was given, counted as `seconds` is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) budget_seconds: Option<f64>,
    /// It came to its end, or was interrupted and wound up.
    pub complete: bool,
    /// One for each engine that it tested.
    pub worlds: Vec<WorldRun>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) fuzz: Vec<FuzzRun>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) canary: Option<Canary>,
    /// What a campaign could not run, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
}

/// What a run did on one engine.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct WorldRun {
    /// The engine and its options.
    pub engine: Subject,
    /// Time spent on it.
    pub seconds: f64,
    /// How much of that had passed when the first invariant broke.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_failure_seconds: Option<f64>,
    /// Edges grown.
    pub edges: u64,
    /// Ticks judged.
    pub ticks: u64,
    /// Events sent.
    pub events: u64,
    /// Those that the engine refused, or that made no body.
    pub idle_events: u64,
    /// The readings of each invariant.
    pub invariants: Tallies,
    /// The findings that it met, by id, with their counts.
    pub findings: BTreeMap<String, u64>,
    /// Where the search goes on.
    pub(crate) next_tree: u64,
    /// It is being searched in the rig's own process, so it is to blame if that dies.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) in_process: bool,
    /// It hung or aborted there, and runs in processes of its own from then on.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) isolated: bool,
}

/// What a campaign did on one fuzz target.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct FuzzRun {
    pub target: String,
    pub seconds: f64,
    pub inputs: u64,
    /// The ids of the findings that it met.
    pub findings: BTreeSet<String>,
    /// The inputs that made the target itself fail, such as a panic in a parser.
    pub artifacts: Vec<PathBuf>,
}

/// A planted fault that a campaign must find, to show that it can.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Canary {
    pub world: Name,
    pub fault: Name,
    pub found: bool,
    pub seconds: f64,
}

/// One of `count` disjoint shares of a seed's trees, written `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Record {
    pub(crate) fn new(id: String, command: &str, seed: u64, shard: Shard) -> Self {
        let head = Command::new("git").args(["rev-parse", "HEAD"]).output().ok().filter(|head| head.status.success());
        let commit = head.map(|head| String::from_utf8_lossy(&head.stdout).trim().to_owned());
        let (seconds, budget_seconds, complete, worlds, fuzz, canary, left_out) = Default::default();
        let (command, version, started) = (command.into(), VERSION.into(), Timestamp::now());
        Self {
            format: FORMAT,
            id,
            command,
            version,
            commit,
            seed,
            shard,
            started,
            seconds,
            budget_seconds,
            complete,
            worlds,
            fuzz,
            canary,
            left_out,
        }
    }

    /// Sorts by time, and is unique across machines.
    pub(crate) fn new_id() -> String {
        format!("{}-{:08x}", Timestamp::now().strftime("%Y%m%d-%H%M%S"), random_bits())
    }

    /// Short enough to type.
    pub(crate) fn new_seed() -> u64 {
        random_bits().into()
    }

    /// Reads a run record of this or any earlier release.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let record = format::read(path.as_ref())?;
        Ok(Self { id: super::file_stem(path.as_ref()), ..record })
    }

    pub(crate) fn path(reports: &Reports, id: &str) -> PathBuf {
        reports.root.join("runs").join(format!("{id}.json"))
    }

    pub(crate) fn paths(reports: &Reports) -> Result<Vec<PathBuf>> {
        json_files(&reports.root.join("runs"))
    }

    pub(crate) fn save(&self, reports: &Reports) -> Result<()> {
        write_durably(&Self::path(reports, &self.id), pretty(self).as_bytes())
    }

    /// Fails while another process holds the result. The claim ends with that process.
    pub(crate) fn claim(&self, reports: &Reports) -> Result<File> {
        let path = reports.root.join("running").join(format!("{}.lock", self.id));
        let claim = || -> Result<File> {
            std::fs::create_dir_all(reports.root.join("running"))?;
            let file = File::create(&path)?;
            Ok(file.try_lock().map(|()| file)?)
        };
        claim().with_context(|| format!("cannot lock {}", path.display()))
    }

    pub(crate) fn leave_out(&mut self, what: String) {
        if !self.left_out.contains(&what) {
            self.left_out.push(what);
        }
    }

    /// The place of `engine` in `worlds`, which is added if it is new.
    pub(crate) fn world(&mut self, engine: &Subject) -> usize {
        self.worlds.iter().position(|world| world.engine.key() == engine.key()).unwrap_or_else(|| {
            self.worlds.push(WorldRun { engine: engine.clone(), ..WorldRun::default() });
            self.worlds.len() - 1
        })
    }

    /// The ids of the findings that it met.
    pub(crate) fn findings(&self) -> BTreeSet<&String> {
        let explored = self.worlds.iter().flat_map(|world| world.findings.keys());
        explored.chain(self.fuzz.iter().flat_map(|target| &target.findings)).collect()
    }

    /// What a finding's counts are filed under. A run that is repeated counts once.
    pub(crate) fn count_key(&self) -> String {
        if self.shard.count == 1 { self.seed.to_string() } else { format!("{} {}", self.seed, self.shard) }
    }
}

fn random_bits() -> u32 {
    use std::hash::BuildHasher;
    std::hash::RandomState::new().hash_one(0) as u32
}

impl WorldRun {
    pub(crate) fn is_mostly_idle(&self) -> bool {
        self.idle_events > self.events / 2
    }
}

impl Shard {
    /// The random stream of this shard's tree `number`.
    pub(crate) fn stream(self, number: u64) -> u64 {
        number * u64::from(self.count) + u64::from(self.index % self.count)
    }
}

impl Default for Shard {
    fn default() -> Self {
        Self { index: 1, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = anyhow::Error;

    /// Schedulers count from 0 or from 1, and either way the shards cover every tree once.
    fn from_str(text: &str) -> Result<Self> {
        let parts =
            text.split_once('/').and_then(|(index, count)| index.trim().parse().ok().zip(count.trim().parse().ok()));
        let (index, count) = parts.context("a shard is I/N, such as 2/8")?;
        ensure!(count > 0 && index <= count, "in I/N, N is at least 1 and I is at most N");
        Ok(Self { index, count })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
