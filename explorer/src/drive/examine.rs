//! Turns a failure into a stored finding: confirm it, shrink it, replay it afresh, save it.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};

use super::Replayed;
use super::replay::{NEW_PROCESS, Replayer};
use crate::checks::{CheckConfig, CheckResults, CheckedRun, Checker, Comparison, Invariant, Until, Violation};
use crate::engine::{Checks, Engine, Source, Subject};
use crate::scenario::Scenario;
use crate::search::{Failure, SearchSpace, Strategy};
use crate::shrink::{Example, Group, Shrinker};
use crate::store::{Finding, Recording, Reports, Status, pretty};

/// One engine under test, and the folder that its findings go to.
pub(crate) struct Examiner {
    pub source: Source,
    pub subject: Subject,
    pub space: SearchSpace,
    /// It has seen frame 0.
    pub root: Checker,
    pub reports: Reports,
    pub seed: u64,
    /// What this run's counts are filed under.
    pub count_key: String,
    /// The findings whose stored scenarios have been tried on today's engine.
    refreshed: Mutex<BTreeSet<String>>,
}

impl Examiner {
    pub fn new(
        source: Source,
        engine: &mut dyn Engine,
        limits: &Checks,
        strategy: Strategy,
        reports: Reports,
    ) -> Result<Self> {
        let (config, first_frame) = (CheckConfig::new(engine.world().clone(), limits)?, engine.first_frame()?);
        let mut root = Checker::default();
        root.see(&config, &first_frame, &mut CheckResults::default()).context("frame 0")?;
        let (subject, space) = (source.subject(&config.world().name), SearchSpace::new(config, first_frame, strategy));
        Ok(Self {
            source,
            subject,
            space,
            root,
            reports,
            seed: 0,
            count_key: String::new(),
            refreshed: Mutex::default(),
        })
    }

    /// What breaks in `scenario`, on one run or else across two.
    pub fn judge(
        &self,
        engine: &mut dyn Engine,
        scenario: &Scenario,
        across_runs: &[Invariant],
    ) -> Result<(Vec<Failure>, CheckResults)> {
        let CheckedRun { mut results, checker, .. } =
            CheckedRun::of(engine, &self.space.config, scenario, Until::Failure)?;
        if results.violations.is_empty() {
            Comparison::judge(
                engine,
                &self.space.config,
                (&scenario.events, scenario.ticks),
                across_runs,
                &mut results,
            )?;
        }
        let failure = |violation| Failure::new(scenario.clone(), violation, &checker.scene);
        Ok((results.violations.drain(..).map(failure).collect(), results))
    }

    /// Plays `scenario` here and in a new process, if the engine can have one.
    pub fn compare_processes(&self, engine: &mut dyn Engine, scenario: &Scenario) -> Result<Option<Violation>> {
        let is_steady = self.source.command.is_some()
            && self.seek(engine, scenario, &sought(Invariant::Determinism, ""))?.is_none();
        if is_steady { self.seek(engine, scenario, &sought(Invariant::Determinism, NEW_PROCESS)) } else { Ok(None) }
    }

    fn seek(&self, engine: &mut dyn Engine, scenario: &Scenario, wanted: &Violation) -> Result<Option<Violation>> {
        let mut second = self.second_engine(wanted)?;
        let second = second.as_mut().map(|second| &mut **second as &mut dyn Engine);
        Ok(CheckedRun::seek(engine, second, &self.space.config, scenario, wanted)?
            .into_iter()
            .find(|seen| seen.is_like(wanted)))
    }

    fn second_engine(&self, wanted: &Violation) -> Result<Option<Box<dyn Engine>>> {
        (wanted.cause == NEW_PROCESS).then(|| self.source.isolated().start()).transpose()
    }

    /// Gives the id of the finding, and the finding as it is now stored.
    pub fn examine(
        &self,
        engine: &mut dyn Engine,
        failure: Failure,
        must_stop: &dyn Fn() -> bool,
    ) -> Result<(String, Finding)> {
        let Failure { scenario, violation, .. } = failure;
        let mut confirmed = self.seek(engine, &scenario, &violation)?;
        // A failure that does not come back may be the sign of one of these.
        for invariant in [Invariant::Determinism, Invariant::Restore] {
            if confirmed.is_none() {
                confirmed = self.seek(engine, &scenario, &sought(invariant, ""))?;
            }
        }
        let Some(confirmed) = confirmed else { return self.save_flaky(Example::new(scenario, violation)) };
        let whole = Example::new(scenario, confirmed);
        let mut second = self.second_engine(&whole.violation)?;
        let second = second.as_mut().map(|second| &mut **second as &mut dyn Engine);
        let shrunk = Shrinker::new(engine, second, &self.space, must_stop, whole.clone()).shrink()?;
        for example in [&shrunk, &shrunk, &whole] {
            let replay = Replayer::start(&self.source)?.once(&self.space.config, example)?;
            if let Replayed::Fails(seen) = replay.result {
                let tick = if seen.has_exact_tick() { seen.tick } else { example.violation.tick };
                let example = Example { violation: Violation { tick, ..seen }, scenario: example.scenario.clone() };
                let finding = self.finding(example.clone(), Group::of(&example, self.space.world()));
                return self.save(Finding { trace_hash: replay.recording.hash(), ..finding }, Some(&replay.recording));
            }
        }
        self.save_flaky(shrunk)
    }

    pub fn save_flaky(&self, example: Example) -> Result<(String, Finding)> {
        let group = Group { needs: "luck".into(), ..Group::of(&example, self.space.world()) };
        let recording = Replayer::start(&self.source)?.once(&self.space.config, &example)?.recording;
        self.save(Finding { status: Status::Flaky, ..self.finding(example, group) }, Some(&recording))
    }

    fn finding(&self, example: Example, group: Group) -> Finding {
        let mut finding =
            Finding::new(example, &group, self.subject.clone(), self.space.config.overrides.clone(), self.seed);
        finding.count_for(&self.count_key, 1);
        finding
    }

    fn save(&self, finding: Finding, recording: Option<&Recording>) -> Result<(String, Finding)> {
        let saved =
            self.refresh(&finding.id()).and_then(|()| self.reports.add(&finding.id(), finding.clone(), recording));
        saved.with_context(|| format!("this finding could not be saved:\n{}", pretty(&finding)))
    }

    /// A stored scenario that passes now must not stand, for being smaller, in place of one that fails.
    fn refresh(&self, id: &str) -> Result<()> {
        let mut refreshed = self.refreshed.lock().unwrap_or_else(PoisonError::into_inner);
        let path = self.reports.finding_path(id);
        let stored = refreshed.insert(id.into()).then(|| Finding::read(&path).ok()).flatten();
        let Some(stored) = stored.filter(|stored| stored.status >= Status::New) else { return Ok(()) };
        let alone = Finding { worst: None, regressions: Vec::new(), ..stored };
        let replay = Replayer::start(&self.source)?.replay(&alone, Some(&self.space.config.overrides));
        if !replay.is_ok_and(|replay| matches!(replay.result, Replayed::Fails(_))) && !crate::engine::is_cut_off() {
            Reports::amend(&path, |stored| stored.status = Status::Fixed)?;
        }
        Ok(())
    }
}

fn sought(invariant: Invariant, cause: &str) -> Violation {
    Violation::new(invariant.name(), cause, 0, String::new())
}
