//! What one run did. While the run goes on, its record is also its checkpoint.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use itertools::Itertools;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::files::{file_stem, json_files, write_durably};
use super::folder::Reports;
use super::format::{self, FORMAT, VERSION, pretty};
use super::shard::Shard;
use crate::checks::{Tallies, is_zero};
use crate::engine::{Invocation, Subject};
use crate::scenario::{Name, json};
use crate::search::GroundCoverage;

/// The content of a file in `runs/`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Record {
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
    pub started: Timestamp,
    /// Time spent so far.
    pub seconds: f64,
    /// The time that it was given, counted as `seconds` is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget_seconds: Option<f64>,
    /// It came to its end, or was interrupted and wound up.
    pub complete: bool,
    /// It was interrupted before its time or its edges were used up.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut_short: bool,
    /// A hash of a campaign's options. Only a command with the same ones goes on with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub options: Option<String>,
    /// One for each engine that it tested.
    pub worlds: Vec<WorldRun>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fuzz: Vec<FuzzRun>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub canary: Option<Canary>,
    /// What a campaign could not run, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    /// The ids of the findings that it saved or reopened.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub opened: BTreeSet<String>,
    /// What failed in a replay that could not be saved as a finding, such as one with other options.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<String>,
    /// What kept it from doing its job.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<String>,
}

/// What a run did on one engine.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct WorldRun {
    /// The engine and its options.
    pub engine: Subject,
    /// How to give it to another command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invocation: Option<Invocation>,
    /// Time spent on it.
    pub seconds: f64,
    /// How much of that had passed when the first invariant broke.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_failure_seconds: Option<f64>,
    /// Edges grown.
    pub edges: u64,
    /// Ticks judged.
    pub ticks: u64,
    /// Ticks that the engine played for those, with the replays and second runs but without the shrinking.
    #[serde(skip_serializing_if = "is_zero")]
    pub played_ticks: u64,
    /// Ticks that it played to shrink and explain failures.
    #[serde(skip_serializing_if = "is_zero")]
    pub triage_ticks: u64,
    /// Steps in which a body moved. Only a search counts them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moves: Option<u64>,
    /// Failures that fitted no finding, and were not shrunk since the run had failed already.
    #[serde(skip_serializing_if = "is_zero")]
    pub unexamined: u64,
    /// How often its process was killed from outside, or was too slow, and a new one took over.
    #[serde(skip_serializing_if = "is_zero")]
    pub lost_processes: u64,
    /// Events sent.
    pub events: u64,
    /// Those that the engine refused, or that made no body.
    pub idle_events: u64,
    /// The readings of each invariant.
    pub invariants: Tallies,
    /// In a level, the ground that it reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ground: Option<GroundCoverage>,
    /// The `reached` regions that it neither got to nor ran out of new places for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_yet_reached: Vec<Name>,
    /// The findings that it met, by id, with their counts.
    pub findings: BTreeMap<String, u64>,
    /// Where the search goes on.
    pub next_tree: u64,
    /// It is being searched in the rig's own process, so it is to blame if that dies.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_process: bool,
    /// It hung or aborted there, and runs in processes of its own from then on.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub isolated: bool,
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

/// Shows that a run is alive, until it is dropped or its process ends.
pub(crate) struct Claim {
    path: PathBuf,
    _file: File,
}

impl Drop for Claim {
    fn drop(&mut self) {
        // One that is left behind is not locked, which says the same.
        let _ = fs::remove_file(&self.path);
    }
}

impl Record {
    pub fn new(command: &str, seed: u64, shard: Shard) -> Self {
        let head = Command::new("git").args(["rev-parse", "HEAD"]).output().ok().filter(|head| head.status.success());
        let started = Timestamp::now();
        Self {
            format: FORMAT,
            // It sorts by time, and is unique across machines.
            id: format!("{}-{:08x}", started.strftime("%Y%m%d-%H%M%S"), random_bits()),
            command: command.into(),
            version: VERSION.into(),
            commit: head.map(|head| String::from_utf8_lossy(&head.stdout).trim().to_owned()),
            seed,
            shard,
            started,
            seconds: 0.0,
            budget_seconds: None,
            complete: false,
            cut_short: false,
            options: None,
            worlds: Vec::new(),
            fuzz: Vec::new(),
            canary: None,
            left_out: Vec::new(),
            opened: BTreeSet::new(),
            failures: Vec::new(),
            errors: Vec::new(),
        }
    }

    /// Short enough to type.
    pub fn new_seed() -> u64 {
        random_bits().into()
    }

    /// Reads a run record of this or any earlier release.
    pub fn read(path: &Path) -> Result<Self> {
        let record = json::parse(&format::read(path)?.1).with_context(|| path.display().to_string())?;
        Ok(Self { format: FORMAT, id: file_stem(path), ..record })
    }

    /// A folder's records from the oldest, and why the others cannot be read.
    pub fn read_all(reports: &Reports) -> Result<(Vec<Self>, Vec<String>)> {
        let paths = json_files(&reports.root.join("runs"))?;
        let (mut records, errors): (Vec<_>, Vec<_>) = paths.iter().map(|path| Self::read(path)).partition_result();
        records.sort_by(|a, b| (a.started, &a.id).cmp(&(b.started, &b.id)));
        Ok((records, errors.iter().map(|error| format!("{error:#}")).collect()))
    }

    pub fn path(reports: &Reports, id: &str) -> PathBuf {
        reports.root.join("runs").join(format!("{id}.json"))
    }

    pub fn save(&self, reports: &Reports) -> Result<()> {
        write_durably(&Self::path(reports, &self.id), pretty(self).as_bytes())
    }

    /// Fails while another process holds the result.
    pub fn claim(&self, reports: &Reports) -> Result<Claim> {
        let path = self.claim_path(reports);
        let claim = || -> Result<File> {
            fs::create_dir_all(reports.root.join("running"))?;
            let file = File::create(&path)?;
            Ok(file.try_lock().map(|()| file)?)
        };
        Ok(Claim { _file: claim().with_context(|| format!("cannot lock {}", path.display()))?, path })
    }

    pub fn is_running(&self, reports: &Reports) -> bool {
        !self.complete && File::open(self.claim_path(reports)).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    fn claim_path(&self, reports: &Reports) -> PathBuf {
        reports.root.join("running").join(format!("{}.lock", self.id))
    }

    /// Whether the two are the same run, or shards of one.
    pub fn is_of_same_run(&self, other: &Self) -> bool {
        self.series() == other.series()
    }

    /// What it has in common with its other shards, and with no other run.
    pub fn series(&self) -> String {
        if self.shard.count > 1 {
            format!("{} {} {}", self.command, self.seed, self.shard.count)
        } else {
            self.id.clone()
        }
    }

    pub fn add_error(&mut self, error: String) {
        if !self.errors.contains(&error) {
            self.errors.push(error);
        }
    }

    pub fn leave_out(&mut self, what: String) {
        if !self.left_out.contains(&what) {
            self.left_out.push(what);
        }
    }

    /// The place of `engine` in `worlds`, which is added if it is new.
    pub fn world(&mut self, engine: &Subject) -> usize {
        self.worlds.iter().position(|world| world.engine.key() == engine.key()).unwrap_or_else(|| {
            self.worlds.push(WorldRun { engine: engine.clone(), ..WorldRun::default() });
            self.worlds.len() - 1
        })
    }

    /// The ids of the findings that it met.
    pub fn findings(&self) -> BTreeSet<&String> {
        let explored = self.worlds.iter().flat_map(|world| world.findings.keys());
        explored.chain(self.fuzz.iter().flat_map(|target| &target.findings)).collect()
    }
}

/// How the latest of `records` that says so started `engine`.
pub(crate) fn invocation_of<'a>(records: &'a [Record], engine: &Subject) -> Option<&'a Invocation> {
    let worlds = records.iter().rev().flat_map(|record| &record.worlds);
    worlds
        .filter(|world| world.invocation.is_some() && world.engine.key() == engine.key())
        .find_map(|world| world.invocation.as_ref())
}

fn random_bits() -> u32 {
    use std::hash::BuildHasher;
    std::hash::RandomState::new().hash_one(0) as u32
}

impl WorldRun {
    pub fn is_mostly_idle(&self) -> bool {
        self.idle_events > self.events / 2
    }
}
