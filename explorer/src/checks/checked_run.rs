//! Plays a scenario on an engine and checks its frames.

use std::ops::ControlFlow;

use anyhow::{Result, bail};

use super::checker::Checker;
use super::config::CheckConfig;
use super::invariant::Invariant;
use super::results::CheckResults;
use super::violation::Violation;
use crate::engine::{Ending, Frame, Request, Runner};
use crate::frames::BadFrame;
use crate::scenario::Scenario;

/// One run, as far as it has been checked.
#[derive(Clone, Default)]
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
    /// Checks a whole scenario from frame 0.
    pub fn of(runner: &mut Runner, config: &CheckConfig, scenario: &Scenario) -> Result<Self> {
        let mut run = Self::default();
        run.play(runner, config, Request::new(&scenario.events, scenario.ticks), |_, _| ControlFlow::Continue(()))?;
        Ok(run)
    }

    pub fn last_tick(&self) -> u32 {
        self.next_tick.saturating_sub(1)
    }

    /// Checks the frames of `request` that it has not yet seen. `watch` gets every frame afterwards.
    pub fn play(
        &mut self,
        runner: &mut Runner,
        config: &CheckConfig,
        request: Request,
        mut watch: impl FnMut(&Frame, &mut Self) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut bad_frame = None;
        let ending = runner.play(request, &mut |frame| {
            if frame.tick >= self.next_tick {
                self.next_tick = frame.tick + 1;
                if let Err(bad) = self.checker.check(config, frame, &mut self.results) {
                    bad_frame = Some((bad, frame.tick));
                    return ControlFlow::Break(());
                }
                if !frame.events.is_empty() {
                    self.count_events(frame);
                }
            }
            watch(frame, self)
        })?;
        if let Some((bad @ BadFrame::Undeclared(_), tick)) = &bad_frame {
            bail!("the adapter's frame {tick} does not agree with its world line: {bad}");
        }
        let failure = bad_frame
            .map(|(bad, tick)| Violation::of_bad_frame(&bad, tick))
            .or_else(|| Violation::of_ending(&ending, self.next_tick));
        self.has_crashed = failure.is_some();
        self.is_over = ending == Ending::Over || self.has_crashed;
        for invariant in [Invariant::Crash, Invariant::Hang].into_iter().filter(|&invariant| config.applies(invariant))
        {
            self.results.record(invariant, failure.clone().filter(|failure| failure.is(invariant)));
        }
        Ok(())
    }

    fn count_events(&mut self, frame: &Frame) {
        let made_a_body = self.checker.scene.tracks.iter().any(|track| track.is_new);
        let empty_spawns = if made_a_body { 0 } else { frame.events.iter().filter(|event| event.is_spawn()).count() };
        self.events += frame.events.len() as u64;
        self.idle_events += empty_spawns.max(frame.refused.len()).min(frame.events.len()) as u64;
    }
}
