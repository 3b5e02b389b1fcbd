//! Plays stored examples again, from frame 0, and says how they stand.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::capacity::MAX_TICKS;
use crate::checks::{ALL, CheckConfig, CheckedRun, Comparison, Invariant, Tallies, Violation, is_much_worse};
use crate::engine::{Checks, Request, Runner, Source, State, Subject};
use crate::report::counted;
use crate::scenario::Scenario;
use crate::scenario::name::is_near_miss;
use crate::search::{Failure, SearchSpace, Strategy, search_again};
use crate::shrink::Example;
use crate::store::{Finding, Recording, RunResult, Status, pretty};

/// The cause of a `determinism` failure that takes two processes to show.
pub(super) const NEW_PROCESS: &str = "in a new process";
/// An engine may pass or fail by luck, so either must happen this many times in a row to be believed.
pub(super) const REPEATS: usize = 5;

/// One engine, started for replays.
pub(crate) struct Replayer {
    pub source: Source,
    pub(super) runner: Runner,
    /// By the limits that they are under.
    spaces: BTreeMap<String, Arc<SearchSpace>>,
    /// For a search of the level: the routes that earlier ones kept, and playthroughs with their names.
    routes: Option<Vec<Scenario>>,
    playthroughs: Vec<(String, Scenario)>,
    /// A search of the whole level has just been made, so `unreached` does not call for another.
    pub(super) trusts_search: bool,
}

pub(crate) enum Outcome {
    /// This example still fails, in this way.
    Fails(Box<Example>),
    Passes,
    /// It passes, but this is why that proves nothing.
    Inconclusive(String),
}

pub(crate) struct Replay {
    pub outcome: Outcome,
    /// What else broke, or broke much worse than a known finding allows.
    pub others: Vec<Failure>,
    /// Of the example that fails, or else of the first.
    pub recording: Recording,
    pub tallies: Tallies,
    pub ticks: u64,
}

impl Replayer {
    /// The engine is isolated, so that a finding may hang or abort it.
    pub fn start(source: &Source) -> Result<Self> {
        let source = source.isolated();
        Ok(Self {
            runner: source.start()?,
            source,
            spaces: BTreeMap::new(),
            routes: None,
            playthroughs: Vec::new(),
            trusts_search: false,
        })
    }

    pub fn subject(&self) -> Subject {
        self.source.subject(&self.runner.world().name)
    }

    /// Only the first call counts.
    pub(super) fn use_routes(&mut self, kept: Vec<Scenario>, playthroughs: Vec<(String, Scenario)>) {
        if self.routes.is_none() {
            self.routes = Some(kept);
            self.playthroughs = playthroughs;
            self.spaces.clear();
        }
    }

    pub(super) fn new_space(&mut self, limits: &Checks, strategy: Strategy) -> Result<SearchSpace> {
        let mut space = SearchSpace::new(&mut self.runner, limits, strategy)?;
        let admit =
            |mut scenario: Scenario| space.world().admit(&mut scenario, &space.initial_names).map(|()| scenario);
        // The level may have changed since a route was kept.
        let kept_routes = self.routes.iter().flatten().filter_map(|route| admit(route.clone()).ok()).collect();
        let adopt = |(name, scenario): &(String, Scenario)| {
            let player =
                space.player.as_ref().with_context(|| format!("{name}: this world has no player to go on with"))?;
            let mut scenario = admit(scenario.clone()).context(name.clone())?;
            player.adopt(&space, &mut scenario);
            Ok(scenario)
        };
        space.playthroughs = self.playthroughs.iter().map(adopt).collect::<Result<_>>()?;
        space.kept_routes = kept_routes;
        Ok(space)
    }

    pub(super) fn space(&mut self, limits: &Checks) -> Result<Arc<SearchSpace>> {
        let key = pretty(limits);
        if !self.spaces.contains_key(&key) {
            let space = self.new_space(limits, Strategy::Rrt)?;
            self.spaces.insert(key.clone(), Arc::new(space));
        }
        Ok(self.spaces[&key].clone())
    }

    /// Replays every scenario of `finding` under `limits`.
    pub fn replay(&mut self, finding: &Finding, limits: &Checks) -> Result<Replay> {
        let space = self.space(limits)?;
        let examples: Vec<_> = finding.examples().map(|example| admitted(&space, example)).collect::<Result<_>>()?;
        let repeats = if finding.status == Status::Fixed || finding.violation.is_of(Invariant::needs_search) {
            1
        } else {
            REPEATS
        };
        let mut replay: Option<Replay> = None;
        for (number, example) in examples.iter().cycle().take(repeats * examples.len()).enumerate() {
            let (run, recording, example) = self.play_until_shown(&space, finding, example)?;
            let example = &example;
            let (tallies, ticks) = (space.config.tallies(&run.results), run.next_tick.into());
            let (outcome, others) = assess(&space.config, finding, example, &run, &tallies);
            let (fails, has_crashed) = (matches!(outcome, Outcome::Fails(_)), run.has_crashed);
            let mut own = Replay { outcome, others, recording, tallies, ticks };
            match &mut replay {
                Some(first) if fails => {
                    own.others.append(&mut first.others);
                    *first = own;
                }
                Some(first) => {
                    first.others.extend(own.others.into_iter().filter(|_| number < examples.len() || has_crashed));
                    if let Outcome::Passes = first.outcome {
                        first.outcome = own.outcome;
                    }
                }
                None => replay = Some(own),
            }
            if fails || has_crashed {
                break;
            }
        }
        replay.context("a finding has a scenario")
    }

    /// A failure that takes time to show may come a little later once the engine or a check has changed, and is not
    /// fixed for that. Gives the example, made longer if that is what it took.
    fn play_until_shown(
        &mut self,
        space: &SearchSpace,
        finding: &Finding,
        example: &Example,
    ) -> Result<(CheckedRun, Recording, Example)> {
        let (config, (run, recording)) = (&space.config, self.play(space, example)?);
        let is_slow = Invariant::named(&example.violation.invariant).is_some_and(Invariant::takes_time);
        if is_slow && finding.status != Status::Fixed && run.results.violations.is_empty() && !run.is_over {
            let mut longer = example.clone();
            longer.scenario.ticks = longer.scenario.ticks.saturating_add(config.longest_wait()).min(MAX_TICKS);
            let later =
                CheckedRun::default().play_whole(&mut self.runner, config, &longer.scenario)?.results.violations;
            if let Some(seen) = later.iter().find(|seen| example.is_shown_by(seen)) {
                longer.scenario.ticks = seen.tick;
                let (run, recording) = self.play(space, &longer)?;
                return Ok((run, recording, longer));
            }
        }
        Ok((run, recording, example.clone()))
    }

    /// Plays one example to its end, and its second run or its search if it has one.
    pub(super) fn play(&mut self, space: &SearchSpace, example: &Example) -> Result<(CheckedRun, Recording)> {
        let config = &space.config;
        let (Example { violation: wanted, scenario, earlier, .. }, world) = (example, config.world());
        if !earlier.is_empty() {
            self.runner = self.source.start()?;
        }
        let (mut run, mut recording) = (CheckedRun::default(), Recording::default());
        let across = wanted.across_runs().filter(|&invariant| config.applies(invariant));
        let mut first = Comparison::new(config, &scenario.events, scenario.ticks);
        run.play(&mut self.runner, config, Request::new(&scenario.events, scenario.ticks), |frame, _| {
            recording.add(0, world, frame);
            if across.is_some() {
                first.add(frame);
            }
            ControlFlow::Continue(())
        })?;
        if let Some(invariant) = across.filter(|&invariant| !run.has_crashed && first.can_test(invariant)) {
            for scenario in earlier {
                self.runner.play_unseen(scenario)?;
            }
            let mut other = (wanted.cause == NEW_PROCESS).then(|| self.source.start()).transpose()?;
            let second = other.as_mut().unwrap_or(&mut self.runner);
            let violation =
                first.compare(second, invariant, wanted.restore, &mut |frame| recording.add(1, world, frame))?;
            run.results
                .record(invariant, violation.map(|violation| Violation { cause: wanted.cause.clone(), ..violation }));
        }
        let searched = Invariant::named(&wanted.invariant).filter(|&own| own.needs_search() && config.applies(own));
        if let Some(invariant) = searched.filter(|_| !run.has_crashed && space.player.is_some()) {
            run.results
                .record(invariant, search_again(&mut self.runner, space, (scenario, wanted), self.trusts_search)?);
        }
        let shown = run.results.violations.iter().filter(|seen| example.is_shown_by(seen));
        let violation =
            shown.min_by_key(|seen| (seen.tick.abs_diff(wanted.tick), seen.bodies != wanted.bodies)).cloned();
        recording.result = Some(RunResult { scenario: scenario.clone(), violation });
        Ok((run, recording))
    }
}

/// A stored example may have been typed by its user.
pub(super) fn admitted(space: &SearchSpace, mut example: Example) -> Result<Example> {
    for scenario in example.earlier.iter_mut().chain([&mut example.scenario]) {
        space.world().admit(scenario, &space.initial_names).context("scenario")?;
    }
    Ok(example)
}

impl Example {
    /// Whether `seen` is what it stands for. Causes and sites may differ between releases, and it may give neither.
    pub(super) fn is_shown_by(&self, seen: &Violation) -> bool {
        let own = &self.violation;
        seen.invariant == own.invariant
            && (!own.is(Invariant::Crash) || own.cause.is_empty() || seen.cause == own.cause)
    }
}

fn assess(
    config: &CheckConfig,
    finding: &Finding,
    example: &Example,
    run: &CheckedRun,
    tallies: &Tallies,
) -> (Outcome, Vec<Failure>) {
    let worst_margin = |seen: &Violation| {
        let explained = finding.explanation.as_ref().and_then(|explanation| explanation.worst_margin(seen));
        let stored = finding.current_examples().filter(|own| own.is_shown_by(seen)).map(|own| own.violation.margin);
        stored.chain(explained).reduce(f64::min)
    };
    let violations = &run.results.violations;
    let same = violations.iter().find(|seen| example.is_shown_by(seen));
    let same = same.or_else(|| violations.iter().find(|seen| worst_margin(seen).is_some()));
    let is_other = |seen: &&Violation| match worst_margin(seen) {
        Some(worst) => finding.status == Status::Known && worst < 0.0 && is_much_worse(seen.margin, worst),
        None => seen.follows.is_none() && same.is_none_or(|same| same.follows.as_ref() != Some(&seen.invariant)),
    };
    let others = violations.iter().filter(is_other).map(|seen| Failure::new(example.scenario.clone(), seen.clone()));
    let outcome = match same {
        Some(seen) => Outcome::Fails(Box::new(Example {
            violation: seen.clone(),
            idle_events: run.idle_events,
            ..example.clone()
        })),
        None => doubt(config, finding, example, run, tallies)
            .filter(|_| !finding.waived)
            .map_or(Outcome::Passes, Outcome::Inconclusive),
    };
    (outcome, others.collect())
}

/// Why a run that passed did not really test `example`.
fn doubt(
    config: &CheckConfig,
    finding: &Finding,
    example: &Example,
    run: &CheckedRun,
    tallies: &Tallies,
) -> Option<String> {
    let (name, results) = (&example.violation.invariant, &run.results);
    let (invariant, tally) = (Invariant::named(name), tallies.get(name).copied().unwrap_or_default());
    let solid_bodies = run.checker.scene.tracks.iter().filter(|track| track.now.state != State::Ghost).count();
    let are_kept_apart = matches!(invariant, Some(Invariant::Stacking | Invariant::Overlap)) && solid_bodies > 1;
    let is_out_of_danger = (are_kept_apart || invariant.is_some_and(Invariant::is_read_only_near_failure))
        && results.mobile_bodies > 0
        && tally.excused + tally.given_up == 0;
    // A body that is stopped by what it used to go through need not move at all.
    let is_stopped = matches!(invariant, Some(Invariant::ClipThrough | Invariant::Bounds)) && tally.exercised > 0;
    let own_limits = |checks: &Checks| {
        let own = checks.iter().filter(|(key, _)| is_near_miss(key, name) || is_near_miss(key, ALL));
        own.map(|(_, check)| check.clone()).collect::<Vec<_>>()
    };
    let old_limits = finding.world_limits.as_ref().filter(|_| finding.status != Status::Fixed);
    // Once it is fixed, its bodies may well win the game sooner than they used to fail.
    let must_reach_its_end = example.violation.has_exact_tick() && finding.status != Status::Fixed;
    Some(if !config.is_on(name) {
        format!("`{name}` is switched off")
    } else if old_limits.is_some_and(|old| own_limits(old) != own_limits(&config.world().checks)) {
        format!("the world line has changed the limits of `{name}`")
    } else if run.last_tick() < example.scenario.ticks && (run.has_crashed || must_reach_its_end) {
        format!("the run ended at tick {}, before tick {}", run.last_tick(), example.scenario.ticks)
    } else if run.idle_events > example.idle_events {
        format!("the engine did not take {}", counted(run.idle_events as usize, "event"))
    } else if results.moves == 0 && results.movers > 0 && !is_stopped {
        "nobody moved".into()
    } else if tally.exercised == 0 && !is_out_of_danger {
        format!("`{name}` was not exercised")
    } else if tally.given_up > 0 && tally.exercised <= tally.too_early {
        format!("`{name}` could not be worked out")
    } else {
        return None;
    })
}
