//! The library's way in.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

use super::{Replayed, Replayer, Run};
use crate::engine::{Checks, Source};
use crate::report;
use crate::search::Strategy;
use crate::store::{Finding, Record, Reports, Shard, Status};

const DEFAULT_TIME: Duration = Duration::from_secs(30);
const TEST_EDGES: u64 = 3000;

/// About 5 MB of the reports folder.
pub(crate) const DRAWN_EDGES: u64 = 20_000;

/// A search of one engine, before it runs.
#[derive(Clone)]
#[must_use]
pub struct Explorer {
    pub(crate) source: Source,
    pub(crate) time: Option<Duration>,
    pub(crate) edges: Option<u64>,
    pub(crate) seed: Option<u64>,
    pub(crate) jobs: usize,
    pub(crate) reports: Reports,
    pub(crate) strategy: Strategy,
    pub(crate) limits: Checks,
    pub(crate) shard: Shard,
    pub(crate) stops_at_first: bool,
    pub(crate) drawn_edges: u64,
}

/// What a search did and found.
#[non_exhaustive]
pub struct Outcome {
    /// What was checked, and how often.
    pub record: Record,
    /// The findings that it met, each with its file.
    pub findings: Vec<(PathBuf, Finding)>,
}

impl Explorer {
    /// By default: 30 seconds on every core with a new seed, into the folder `reports`.
    pub fn new(source: Source) -> Self {
        let (time, edges, seed, strategy, limits, shard, stops_at_first) = Default::default();
        Self {
            source,
            time,
            edges,
            seed,
            jobs: Self::default_jobs(),
            reports: Reports::at("reports"),
            strategy,
            limits,
            shard,
            stops_at_first,
            drawn_edges: DRAWN_EDGES,
        }
    }

    /// Stops after this long.
    pub fn time(self, time: Duration) -> Self {
        Self { time: Some(time), ..self }
    }

    /// Stops after this many edges. With a seed, that gives the same findings on every machine.
    pub fn edges(self, edges: u64) -> Self {
        Self { edges: Some(edges), ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Sets the number of threads, each with an engine of its own.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs: jobs.max(1), ..self }
    }

    /// Sets the reports folder.
    pub fn reports(self, folder: impl Into<PathBuf>) -> Self {
        Self { reports: Reports::at(folder), ..self }
    }

    /// Sets the strategy.
    pub fn strategy(self, strategy: Strategy) -> Self {
        Self { strategy, ..self }
    }

    /// Changes limits, over the world's own.
    pub fn limits(self, limits: Checks) -> Self {
        Self { limits, ..self }
    }

    /// Takes one share of the seed's trees.
    pub fn shard(self, shard: Shard) -> Self {
        Self { shard, ..self }
    }

    /// Stops at the first finding that is not known.
    pub fn stop_at_first(self) -> Self {
        Self { stops_at_first: true, ..self }
    }

    pub(crate) fn default_jobs() -> usize {
        std::thread::available_parallelism().map_or(1, NonZero::get)
    }

    pub(crate) fn time_limit(&self) -> Option<Duration> {
        self.time.or(self.edges.is_none().then_some(DEFAULT_TIME))
    }

    pub(crate) fn new_record(&self, id: String, command: &str) -> Record {
        Record::new(id, command, self.seed.unwrap_or_else(Record::new_seed), self.shard)
    }

    /// Searches, shrinks, saves and writes the pages. An error means that Jostle could not do its job.
    pub fn run(&self) -> Result<Outcome> {
        let mut run = Run::new(self.reports.clone(), self.new_record(Record::new_id(), "explore"))?;
        run.search(self, false, &mut ())?;
        run.finish()?;
        report::publish(&self.reports, report::Rebuild::Changed)?;
        Outcome::of(run.record, &self.reports)
    }

    /// The body of a `#[test]`: replays this engine's saved findings, then searches. Unless told
    /// otherwise it grows 3,000 edges from seed 0, so that it does not pass or fail by chance.
    ///
    /// # Panics
    ///
    /// If anything fails that is not marked known, with the findings and their scenarios.
    #[track_caller]
    pub fn test(&self) {
        let edges = self.edges.or(self.time.is_none().then_some(TEST_EDGES));
        let explorer = Self { edges, seed: self.seed.or(Some(0)), ..self.clone() };
        let failing = explorer.replay().and_then(|mut failing| {
            let found = explorer.run()?.findings.into_iter().filter(|(_, finding)| finding.status != Status::Known);
            for (path, finding) in found {
                failing.retain(|(other, _)| *other != path);
                failing.push((path, finding));
            }
            Ok(failing)
        });
        match failing {
            Err(error) => panic!("Jostle could not run: {error:#}"),
            Ok(failing) => assert!(failing.is_empty(), "{}", report::test_failure(&failing)),
        }
    }

    /// Replays this engine's saved findings, updates how they stand, and gives those that fail and
    /// are not known.
    pub fn replay(&self) -> Result<Vec<(PathBuf, Finding)>> {
        let (mut replayer, mut failing) = (Replayer::start(&self.source)?, Vec::new());
        let subject = self.source.subject(replayer.name());
        for path in self.reports.finding_paths()? {
            let finding = Finding::read(&path)?;
            if finding.engine.key() == subject.key() {
                let replay = replayer.replay(&finding, Some(&self.limits).filter(|limits| !limits.is_empty()));
                let result = replay.with_context(|| path.display().to_string())?.result;
                let mut finding =
                    Reports::amend(&path, |finding| finding.status = result.status_after(finding.status))?;
                if let (true, Replayed::Fails(now) | Replayed::FailsOtherwise(now)) =
                    (result.fails_a_run(finding.status), result)
                {
                    finding.violation = now;
                    failing.push((path, finding));
                }
            }
        }
        Ok(failing)
    }
}

impl Outcome {
    pub(crate) fn of(record: Record, reports: &Reports) -> Result<Self> {
        let paths = record.findings().into_iter().map(|id| reports.finding_path(id));
        let findings = paths.filter(|path| path.exists()).map(|path| Ok((path.clone(), Finding::read(path)?)));
        Ok(Self { findings: findings.collect::<Result<_>>()?, record })
    }

    /// Whether every finding that it met is marked known, and any canary was found.
    pub fn is_clean(&self) -> bool {
        self.findings.iter().all(|(_, finding)| matches!(finding.status, Status::Known | Status::Fixed))
            && self.record.canary.as_ref().is_none_or(|canary| canary.found)
            && self.record.fuzz.iter().all(|target| target.artifacts.is_empty())
    }
}
