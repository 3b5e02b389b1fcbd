//! Plays a scenario on an engine and judges it.

use std::ops::ControlFlow;

use anyhow::Result;

use super::{CheckConfig, CheckResults, Checker, Comparison, Invariant, Violation};
use crate::engine::{Applied, Crash, Ending, Engine, Frame, Request};
use crate::scenario::{Scenario, Verb};

/// How long a run goes on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Until {
    End,
    /// A few ticks past the first violation. What breaks later may only be a sequel to that.
    Failure,
}

/// Two things that go wrong within this many ticks of each other are both failures.
const GRACE_TICKS: u32 = 2;

/// One run before the checks.
#[derive(Default)]
pub(crate) struct CheckedRun {
    pub checker: Checker,
    pub results: CheckResults,
    /// The first frame that it has not seen.
    pub next_tick: u32,
    /// The game ended, or the engine crashed or hung.
    pub is_over: bool,
    pub has_crashed: bool,
    /// How many events it saw, and how many of them were refused or made no body.
    pub events: u64,
    pub idle_events: u64,
}

impl CheckedRun {
    /// Judges a scenario from frame 0.
    pub fn of(engine: &mut dyn Engine, config: &CheckConfig, scenario: &Scenario, until: Until) -> Result<Self> {
        let (mut run, request) =
            (Self::default(), Request::new(&config.world().name, &scenario.events, scenario.ticks));
        run.hear(engine, config, request, until, |_, _| ControlFlow::Continue(()))?;
        Ok(run)
    }

    /// Judges the frames of `request` that it has not yet seen. `watch` gets every frame afterwards.
    pub fn hear(
        &mut self,
        engine: &mut dyn Engine,
        config: &CheckConfig,
        request: Request,
        until: Until,
        mut watch: impl FnMut(&Frame, &mut Self) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut bad_frame = None;
        let ending = engine.play(request, &mut |frame| {
            if frame.tick >= self.next_tick {
                self.next_tick = frame.tick + 1;
                if let Err(bad) = self.checker.see(config, frame, &mut self.results) {
                    bad_frame = Some(bad.violation(frame.tick));
                    return ControlFlow::Break(());
                }
                if !frame.events.is_empty() {
                    self.count_events(frame);
                }
            }
            watch(frame, self)?;
            let has_failed =
                self.results.violations.first().is_some_and(|first| frame.tick >= first.tick + GRACE_TICKS);
            if has_failed && until == Until::Failure { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        let failure = bad_frame.or_else(|| ending_violation(&ending, self.next_tick));
        (self.is_over, self.has_crashed) = (ending == Ending::Over || failure.is_some(), failure.is_some());
        for invariant in [Invariant::Crash, Invariant::Hang].into_iter().filter(|&invariant| config.applies(invariant))
        {
            self.results.settle(invariant, failure.clone().filter(|failure| failure.is(invariant)));
        }
        Ok(())
    }

    fn count_events(&mut self, frame: &Frame) {
        let is_spawn = |event: &&Applied| matches!(event, Applied::Known(event) if event.action.verb() == Verb::Spawn);
        let made_a_body = self.checker.scene.tracks.iter().any(|track| track.is_new);
        let barren = if made_a_body { 0 } else { frame.events.iter().filter(is_spawn).count() };
        self.events += frame.events.len() as u64;
        self.idle_events += barren.max(frame.refused.len()).min(frame.events.len()) as u64;
    }

    /// Runs the check that `wanted` belongs to, across two runs if it takes two, and gives what broke.
    pub fn seek(
        engine: &mut dyn Engine,
        second: Option<&mut dyn Engine>,
        config: &CheckConfig,
        scenario: &Scenario,
        wanted: &Violation,
    ) -> Result<Vec<Violation>> {
        let Some(invariant) = Invariant::named(&wanted.invariant).filter(|invariant| invariant.is_across_runs()) else {
            return Ok(Self::of(engine, config, scenario, Until::Failure)?.results.violations);
        };
        let first = Comparison::record(engine, config, &scenario.events, scenario.ticks)?;
        if first.violation.is_some() || !config.applies(invariant) {
            return Ok(first.violation.into_iter().collect());
        }
        let violation = match second {
            Some(second) => first.compare(second, invariant, |_| {})?,
            None => first.compare(engine, invariant, |_| {})?,
        };
        Ok(violation.into_iter().map(|violation| Violation { cause: wanted.cause.clone(), ..violation }).collect())
    }
}

/// The crash or hang that `ending` is, where frame `tick` was due.
pub(super) fn ending_violation(ending: &Ending, tick: u32) -> Option<Violation> {
    const MAX_TEXT_CHARS: usize = 400;
    match ending {
        Ending::Finished | Ending::Over => None,
        Ending::Hang(seconds) => {
            let message = format!("At tick {tick}, the engine gave no frame for the limit of {seconds} seconds.");
            Some(Violation::new(Invariant::Hang.name(), "", tick, message))
        }
        Ending::Crash(Crash { how, text }) => {
            let text: String =
                text.split_whitespace().flat_map(|word| word.chars().chain([' '])).take(MAX_TEXT_CHARS).collect();
            let message = format!("At tick {tick}, the engine {how}: {}.", text.trim_end_matches([' ', '.']));
            // Words with digits are values or places, which differ between cases of one crash.
            let words = text.split(", at ").next().unwrap_or_default().split(' ');
            let gist: Vec<_> = words
                .filter(|word| word.len() > 2 && word.trim_end_matches([':', ',']).chars().all(char::is_alphabetic))
                .take(8)
                .collect();
            Some(Violation::new(Invariant::Crash.name(), &gist.join(" "), tick, message))
        }
    }
}
