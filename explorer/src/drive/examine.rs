//! Turns a failure into a finding: confirms it, shrinks it, replays it afresh and explains it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::leak::LeakFinder;
use super::replay::{NEW_PROCESS, REPEATS, Replayer, admitted};
use crate::checks::{CheckResults, CheckedRun, Comparison, Invariant, Violation, is_much_worse};
use crate::engine::{CancelToken, Interrupted, Runner, Source, Subject};
use crate::explain::{Explanation, explain, explain_without_runs, locate_crash};
use crate::scenario::Scenario;
use crate::search::{Failure, SearchSpace};
use crate::shrink::{Example, Reproducer, shrink};
use crate::store::{Finding, Recording};

/// One engine under one set of limits.
#[derive(Clone)]
pub(super) struct Examiner {
    pub source: Source,
    pub subject: Subject,
    pub space: Arc<SearchSpace>,
    pub seed: u64,
    /// Once it is cancelled, an example is taken as it is.
    pub stop: CancelToken,
    /// The user's own token. A signal to the whole job reaches the engines too.
    pub interrupt: CancelToken,
    /// The longest that one explanation may take, in a run that has a time limit.
    pub explain_time: Option<Duration>,
}

/// A failure that has been shrunk as far as it can be.
pub(super) enum Reduced {
    /// The smallest example, and the whole one.
    Shrunk(Box<[Example; 2]>),
    /// It did not come back in the engine that had shown it.
    Unconfirmed(Box<Example>),
    /// It was only the engine's answer to a signal.
    Nothing,
}

/// `None` in place of the error of a run that was aborted.
fn unless_aborted<T>(result: Result<T>) -> Result<Option<T>> {
    result.map(Some).or_else(|error| if error.is::<Interrupted>() { Ok(None) } else { Err(error) })
}

impl Examiner {
    pub fn new(source: Source, space: Arc<SearchSpace>) -> Self {
        let (subject, stop, interrupt) =
            (source.subject(&space.world().name), source.cancel.clone(), source.cancel.clone());
        Self { source, subject, space, seed: 0, stop, interrupt, explain_time: None }
    }

    /// What breaks in `scenario`, on one run or else across two.
    pub fn check(
        &self,
        runner: &mut Runner,
        scenario: &Scenario,
        across_runs: &[Invariant],
    ) -> Result<(Vec<Failure>, CheckResults)> {
        let (config, events) = (&self.space.config, (&scenario.events[..], scenario.ticks));
        let CheckedRun { mut results, has_crashed, .. } =
            CheckedRun::generated().play_whole(runner, config, scenario)?;
        if !has_crashed {
            Comparison::check(runner, config, events, (across_runs, &[]), &mut results)?;
        }
        let failures = results.violations.drain(..).map(|violation| Failure::new(scenario.clone(), violation));
        Ok((failures.collect(), results))
    }

    /// Plays `scenario` here and in a new process, if the engine can have one.
    pub fn compare_processes(&self, runner: &mut Runner, scenario: &Scenario) -> Result<Option<Violation>> {
        let config = &self.space.config;
        if self.source.command.is_none() || !config.applies(Invariant::Determinism) {
            return Ok(None);
        }
        let first = Comparison::record(runner, config, &scenario.events, scenario.ticks)?;
        if first.violation.is_some() {
            return Ok(None);
        } else if let Some(violation) = first.compare(runner, Invariant::Determinism, None, &mut |_| {})? {
            return Ok(Some(violation));
        }
        let violation =
            first.compare(&mut self.source.isolated().start()?, Invariant::Determinism, None, &mut |_| {})?;
        Ok(violation.map(|violation| Violation { cause: NEW_PROCESS.into(), ..violation }))
    }

    fn with_reproducer<T>(
        &self,
        runner: &mut Runner,
        (wanted, deadline): (&Violation, Option<Instant>),
        work: impl FnOnce(&mut Reproducer) -> Result<T>,
    ) -> Result<T> {
        let mut second = (wanted.cause == NEW_PROCESS).then(|| self.source.isolated().start()).transpose()?;
        let must_stop = || self.stop.is_cancelled() || deadline.is_some_and(|deadline| Instant::now() >= deadline);
        runner.with_own_cache(|runner| work(&mut Reproducer::new(runner, second.as_mut(), &self.space, &must_stop)))
    }

    /// Shrinks `failure` through those that `accepts`.
    pub fn reduce(
        &self,
        runner: &mut Runner,
        failure: Failure,
        accepts: &dyn Fn(&Scenario, &Violation) -> bool,
    ) -> Result<Reduced> {
        let as_seen = Example::new(failure.scenario.clone(), failure.violation.clone());
        let confirmed = unless_aborted(self.confirm(runner, &failure, accepts))?;
        let whole = match confirmed {
            Some(Some(violation)) => Example::new(failure.scenario, violation),
            _ if self.interrupt.is_cancelled() && !as_seen.violation.has_exact_tick() => return Ok(Reduced::Nothing),
            Some(None) => return Ok(Reduced::Unconfirmed(Box::new(as_seen))),
            None => as_seen,
        };
        let is_as_seen = whole.violation.symptom() == failure.violation.symptom();
        let shrunk = unless_aborted(self.with_reproducer(runner, (&whole.violation, None), |reproducer| {
            let mut shrunk =
                shrink(reproducer, whole.clone(), &|scenario, seen| !is_as_seen || accepts(scenario, seen))?;
            if !shrunk.violation.has_exact_tick() {
                shrunk.violation.site = unless_aborted(locate_crash(reproducer, &shrunk.scenario))?.flatten();
            }
            Ok(shrunk)
        }))?;
        Ok(Reduced::Shrunk(Box::new([shrunk.unwrap_or_else(|| whole.clone()), whole])))
    }

    /// The failure in one unbroken run from frame 0. One that does not come back may be the sign of a deeper one.
    fn confirm(
        &self,
        runner: &mut Runner,
        failure: &Failure,
        accepts: &dyn Fn(&Scenario, &Violation) -> bool,
    ) -> Result<Option<Violation>> {
        let Failure { scenario, violation: wanted, restores, .. } = failure;
        if wanted.is_of(Invariant::needs_search) {
            return Ok(Some(wanted.clone()));
        }
        let seen = self.with_reproducer(runner, (wanted, None), |reproducer| {
            reproducer.uses_checkpoints = false;
            reproducer.find(scenario, wanted, &|seen| accepts(scenario, seen))
        })?;
        if seen.is_some() {
            return Ok(seen);
        }
        let (mut results, deeper) = (CheckResults::default(), [Invariant::Determinism, Invariant::Restore]);
        Comparison::check(
            runner,
            &self.space.config,
            (&scenario.events, scenario.ticks),
            (&deeper, restores),
            &mut results,
        )?;
        Ok(results.violations.pop())
    }

    /// Replays it in a new process, and explains it. If the run is aborted first, the finding is as good as it got.
    pub fn conclude(&self, runner: &mut Runner, reduced: Reduced) -> Result<Option<(Finding, Recording)>> {
        let (candidates, unsteady) = match reduced {
            Reduced::Nothing => return Ok(None),
            Reduced::Unconfirmed(example) => (Vec::new(), *example),
            Reduced::Shrunk(examples) => (examples.to_vec(), examples[0].clone()),
        };
        let mut first_recording = None;
        for example in candidates.iter().take(if candidates.first() == candidates.last() { 1 } else { 2 }) {
            match unless_aborted(self.replay_afresh(example))? {
                None => {
                    return Ok(Some((
                        self.finding(example.clone(), explain_without_runs(&self.space, example)),
                        Recording::default(),
                    )));
                }
                Some((Some(steady), recording)) => return self.explained(runner, steady, recording).map(Some),
                Some((None, recording)) => _ = first_recording.get_or_insert(recording),
            }
        }
        if let Some((leak, recording)) = unless_aborted(self.find_leak(&unsteady.scenario))?.flatten() {
            return self.explained(runner, leak, recording).map(Some);
        }
        let recording = match first_recording {
            Some(recording) => recording,
            None => unless_aborted(self.replay_afresh(&unsteady))?.map(|(_, recording)| recording).unwrap_or_default(),
        };
        Ok(Some((self.flaky_finding(unsteady), recording)))
    }

    /// The example as a new process shows it, if that fails every time.
    fn replay_afresh(&self, example: &Example) -> Result<(Option<Example>, Recording)> {
        let (mut replayer, wanted) = (Replayer::start(&self.source)?, &example.violation);
        // Each of these costs a process or a timeout.
        let is_slow = !wanted.has_exact_tick() || wanted.cause == NEW_PROCESS || !example.earlier.is_empty();
        let is_route = self.space.has_lone_player(&example.scenario);
        let mut first: Option<(Example, Recording)> = None;
        replayer.trusts_search = true;
        let repeats = if is_slow { 2 } else { REPEATS };
        for _ in 0..if wanted.is_of(Invariant::needs_search) { 1 } else { repeats } {
            let (run, recording) = replayer.play(&self.space, example)?;
            let seen = run.results.violations.iter().filter(|seen| seen.reproduces(wanted));
            let Some(seen) = seen.min_by_key(|seen| (seen.tick.abs_diff(wanted.tick), seen.bodies != wanted.bodies))
            else {
                return Ok((None, first.map_or(recording, |(_, recording)| recording)));
            };
            let violation = if wanted.has_exact_tick() && example.earlier.is_empty() { seen } else { wanted }.clone();
            // A route is long, and two runs that agree on every frame of it say as much as five.
            if is_route && first.as_ref().is_some_and(|(_, own)| own.hash() == recording.hash()) {
                break;
            }
            first.get_or_insert((Example { violation, idle_events: run.idle_events, ..example.clone() }, recording));
        }
        let (steady, recording) = first.unzip();
        Ok((steady, recording.unwrap_or_default()))
    }

    fn find_leak(&self, scenario: &Scenario) -> Result<Option<(Example, Recording)>> {
        if self.source.command.is_none() || !self.space.config.applies(Invariant::Determinism) {
            return Ok(None);
        }
        let finder = LeakFinder { source: &self.source.isolated(), space: &self.space, scenario };
        let Some(leak) = finder.find()? else { return Ok(None) };
        let (steady, recording) = self.replay_afresh(&leak)?;
        Ok(steady.zip(Some(recording)))
    }

    fn explained(&self, runner: &mut Runner, example: Example, recording: Recording) -> Result<(Finding, Recording)> {
        let explanation = self.explain(runner, &example)?;
        let mut finding = self.finding(example, explanation);
        finding.trace_hash = recording.hash();
        Ok((finding, recording))
    }

    fn explain(&self, runner: &mut Runner, example: &Example) -> Result<Explanation> {
        let deadline = self.explain_time.and_then(|time| Instant::now().checked_add(time));
        let explanation =
            self.with_reproducer(runner, (&example.violation, deadline), |reproducer| explain(reproducer, example));
        Ok(unless_aborted(explanation)?.unwrap_or_else(|| explain_without_runs(&self.space, example)))
    }

    /// Works a stored finding's explanation out again. `None` if none of its examples fails as it did.
    pub fn explain_again(&self, runner: &mut Runner, finding: &Finding) -> Result<Option<Explanation>> {
        let mut joined: Option<Explanation> = None;
        for mut example in finding.current_examples().filter_map(|example| admitted(&self.space, example).ok()) {
            // A margin is comparable only under the limits that it was read under.
            let has_margin = example.violation.margin < 0.0 && finding.limits == self.space.config.overrides;
            let is_same = |seen: &Violation| {
                example.is_shown_by(seen) && !(has_margin && is_much_worse(seen.margin, example.violation.margin))
            };
            let seen = self.with_reproducer(runner, (&example.violation, None), |reproducer| {
                match example.violation.across_runs() {
                    _ if !example.earlier.is_empty() || example.violation.is_of(Invariant::needs_search) => {
                        Ok(Some(example.violation.clone()))
                    }
                    Some(_) => reproducer.find(&example.scenario, &example.violation, &is_same),
                    None => {
                        let seen =
                            reproducer.play(&example.scenario, &is_same)?.results.violations.into_iter().find(is_same);
                        let Some(mut crash) = seen.clone().filter(|seen| !seen.has_exact_tick()) else {
                            return Ok(seen);
                        };
                        crash.site = locate_crash(reproducer, &example.scenario)?;
                        Ok(Some(crash))
                    }
                }
            })?;
            let Some(seen) = seen else { continue };
            example.violation = seen;
            let explanation = self.explain(runner, &example)?;
            joined.get_or_insert_with(|| explanation.clone()).join(&explanation);
        }
        Ok(joined)
    }

    pub fn flaky_finding(&self, example: Example) -> Finding {
        let explanation = Explanation::of_flaky(&example.violation);
        self.finding(example, explanation)
    }

    fn finding(&self, example: Example, explanation: Explanation) -> Finding {
        let mut finding =
            Finding::new(example, explanation, self.subject.clone(), self.space.config.overrides.clone(), self.seed);
        finding.world_limits = Some(self.space.world().checks.clone());
        finding
    }
}
