//! The library's way in.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::replay::{Replayer, admitted};
use super::run::Run;
use super::settings::Settings;
use crate::Error;
use crate::engine::{CancelToken, Checks, Source};
use crate::report::{Grade, finding_summary, printable};
use crate::scenario::Scenario;
use crate::search::Strategy;
use crate::store::{Finding, Record, Reports, Shard, pretty};

const TEST_EDGES: u64 = 3000;

/// A search of one engine, before it runs.
#[derive(Clone)]
#[must_use]
pub struct Explorer {
    settings: Settings,
    seed: Option<u64>,
    shard: Shard,
    reports: Reports,
}

/// What a search did and found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The verdict on this engine, in a line.
    pub verdict: String,
    /// The findings that it met, and the engine's others that still fail, each with its file.
    pub findings: Vec<(PathBuf, Finding)>,
    /// Edges grown.
    pub edges: u64,
    /// Ticks judged.
    pub ticks: u64,
    /// Time spent, less that of starting the engine.
    pub time: Duration,
    /// How much of that had passed when the first invariant broke.
    pub first_failure: Option<Duration>,
    grade: Grade,
}

impl Explorer {
    /// By default: 30 seconds on every core with a new seed, into the folder `reports`.
    pub fn new(source: Source) -> Self {
        Self { settings: Settings::new(source), seed: None, shard: Shard::default(), reports: Reports::at("reports") }
    }

    /// Stops after this long.
    pub fn time(mut self, time: Duration) -> Self {
        self.settings.time = Some(time);
        self
    }

    /// Stops after this many edges. With a seed, that gives the same findings on every machine.
    pub fn edges(mut self, edges: u64) -> Self {
        self.settings.edges = Some(edges);
        self
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Sets the number of threads, each with an engine of its own.
    pub fn jobs(mut self, jobs: usize) -> Self {
        self.settings.jobs = jobs.max(1);
        self
    }

    /// Sets the reports folder.
    pub fn reports(self, folder: impl Into<PathBuf>) -> Self {
        Self { reports: Reports::at(folder), ..self }
    }

    /// Sets the strategy.
    pub fn strategy(mut self, strategy: Strategy) -> Self {
        self.settings.strategy = strategy;
        self
    }

    /// Changes limits, over the world's own.
    pub fn limits(mut self, limits: Checks) -> Self {
        self.settings.limits = limits;
        self
    }

    /// Branches from a recorded playthrough too, in a world that has a player.
    pub fn playthrough(mut self, scenario: Scenario) -> Self {
        self.settings.playthroughs.push((format!("playthrough {}", self.settings.playthroughs.len() + 1), scenario));
        self
    }

    /// Takes one share of the seed's trees.
    pub fn shard(self, shard: Shard) -> Self {
        Self { shard, ..self }
    }

    /// Stops at the first finding that is not known.
    pub fn stop_at_first(mut self) -> Self {
        self.settings.stops_at_first = true;
        self
    }

    /// Stops early once `token` is cancelled.
    pub fn cancel_token(mut self, token: CancelToken) -> Self {
        self.settings.source.cancel = token;
        self
    }

    /// Replays this engine's findings that are not fixed, searches, shrinks, saves and writes the pages. An error
    /// means that Jostle could not do its job.
    pub fn run(&self) -> crate::Result<Outcome> {
        self.perform("explore", |run| run.search(&self.settings, false, &mut ())).map_err(Error::new)
    }

    /// The body of a `#[test]`: replays this engine's saved findings, then searches. Unless told
    /// otherwise it grows 3,000 edges from seed 0, so that it does not pass or fail by chance.
    ///
    /// # Panics
    ///
    /// Unless the verdict is a pass, with the findings and their scenarios.
    #[track_caller]
    pub fn test(&self) {
        let edges = self.settings.edges.or(self.settings.time.is_none().then_some(TEST_EDGES));
        let settings = Settings { edges, rechecks: false, ..self.settings.clone() };
        let explorer = Self { seed: self.seed.or(Some(0)), ..self.clone() };
        let outcome = explorer
            .perform("explore", |run| self.recheck_all(run).and_then(|()| run.search(&settings, false, &mut ())));
        let outcome = outcome.unwrap_or_else(|error| panic!("Jostle could not run: {error:#}"));
        let describe = |(path, finding): &(PathBuf, Finding)| {
            format!("{}\n{}\n{}", finding_summary(finding), path.display(), pretty(&finding.scenario))
        };
        let findings = outcome.findings.iter().filter(|(_, finding)| finding.status.is_open()).map(describe).join("\n");
        assert!(outcome.is_clean(), "{}", printable(&format!("{}\n\n{findings}", outcome.verdict)));
    }

    /// Replays this engine's saved findings, updates how they stand, and gives those that fail and
    /// are not known.
    pub fn replay(&self) -> crate::Result<Vec<(PathBuf, Finding)>> {
        let mut findings = self.perform("replay", |run| self.recheck_all(run)).map_err(Error::new)?.findings;
        findings.retain(|(_, finding)| finding.status.is_open());
        Ok(findings)
    }

    fn recheck_all(&self, run: &mut Run) -> Result<()> {
        let mut replayer = Replayer::start(&self.settings.source)?;
        let (subject, space) = (replayer.subject(), replayer.space(&self.settings.limits)?);
        run.record.world(&subject);
        for path in self.reports.finding_paths()? {
            let Ok(finding) = Finding::read(&path) else { continue };
            let is_renamed = !finding.engine.built_in && finding.engine.name != subject.name;
            if is_renamed && admitted(&space, finding.example()).is_ok() {
                run.record.add_error(finding.skipped_error(&path, &subject.name));
            }
        }
        run.recheck_own(&mut replayer, |_| true)
    }

    /// Several tests may share a folder, so the outcome is the verdict on this one's engine.
    fn perform(&self, command: &str, work: impl FnOnce(&mut Run) -> Result<()>) -> Result<Outcome> {
        let record = Record::new(command, self.seed.unwrap_or_else(Record::new_seed), self.shard);
        let mut run = Run::start(self.reports.clone(), record, self.settings.source.cancel.clone())?;
        let result = work(&mut run);
        let world = run.record.worlds.first().cloned().unwrap_or_default();
        let engine = world.engine;
        let mut evidence = run.finish(result)?.evidence;
        evidence.findings.retain(|(_, finding)| finding.engine.key() == engine.key());
        let verdict = evidence.verdict();
        ensure!(verdict.grade != Grade::Incomplete, "{}", verdict.errors.join("\n"));
        Ok(Outcome {
            verdict: verdict.headline,
            findings: evidence.findings_to_show(),
            edges: world.edges,
            ticks: world.ticks,
            time: Duration::from_secs_f64(world.seconds),
            first_failure: world.first_failure_seconds.map(Duration::from_secs_f64),
            grade: verdict.grade,
        })
    }
}

impl Outcome {
    /// Whether the verdict is a pass: every finding of this engine is known or fixed.
    pub fn is_clean(&self) -> bool {
        self.grade == Grade::Passed
    }
}
