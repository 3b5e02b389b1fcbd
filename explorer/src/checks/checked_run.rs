//! Plays a scenario on an engine and checks its frames.

use std::ops::ControlFlow;

use anyhow::{Result, bail};

use super::checker::Checker;
use super::config::CheckConfig;
use super::invariant::Invariant;
use super::results::CheckResults;
use super::violation::Violation;
use crate::engine::{Applied, Ending, Frame, Request, Runner};
use crate::frames::BadFrame;
use crate::scenario::{Action, Scenario};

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
    /// The rig made its events, so it ends at a spawn that is too near a body. Only a run shows where the bodies are.
    pub is_generated: bool,
}

impl CheckedRun {
    pub fn generated() -> Self {
        Self { is_generated: true, ..Self::default() }
    }

    /// Checks a whole scenario from frame 0.
    pub fn play_whole(mut self, runner: &mut Runner, config: &CheckConfig, scenario: &Scenario) -> Result<Self> {
        self.play(runner, config, Request::new(&scenario.events, scenario.ticks), |_, _| ControlFlow::Continue(()))?;
        Ok(self)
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
        let (mut bad_frame, mut is_crowded) = (None, false);
        let ending = runner.play(request, &mut |frame| {
            if frame.tick >= self.next_tick {
                is_crowded = self.is_generated && self.breaks_spawn_clearance(config, frame);
                if is_crowded {
                    return ControlFlow::Break(());
                }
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
        self.is_over = ending == Ending::Over || self.has_crashed || is_crowded;
        for invariant in [Invariant::Crash, Invariant::Hang].into_iter().filter(|&invariant| config.applies(invariant))
        {
            self.results.record(invariant, failure.clone().filter(|failure| failure.is(invariant)));
        }
        Ok(())
    }

    fn breaks_spawn_clearance(&self, config: &CheckConfig, frame: &Frame) -> bool {
        let (world, world_index) = (config.world(), &config.world_index);
        if world.spawn_clearance == 0.0 || !frame.events.iter().any(Applied::is_spawn) {
            return false;
        }
        let mut bodies: Vec<_> =
            self.checker.scene.tracks.iter().map(|track| (track.name.as_ref(), track.feet(world_index))).collect();
        for applied in &frame.events {
            let Applied::Known(event) = applied else { continue };
            match &event.action {
                Action::Remove { body } => bodies.retain(|(name, _)| *name != Some(body)),
                Action::Spawn { kind, at, name, .. } => {
                    let Some(kind) = world.kinds.get_index_of(kind) else { continue };
                    let feet = world_index.feet_at(kind, *at);
                    if bodies.iter().any(|(_, other)| other.distance(feet) < world.spawn_clearance) {
                        return true;
                    }
                    bodies.push((name.as_ref(), feet));
                }
                _ => {}
            }
        }
        false
    }

    fn count_events(&mut self, frame: &Frame) {
        let made_a_body = self.checker.scene.tracks.iter().any(|track| track.is_new);
        let empty_spawns = if made_a_body { 0 } else { frame.events.iter().filter(|event| event.is_spawn()).count() };
        self.events += frame.events.len() as u64;
        self.idle_events += empty_spawns.max(frame.refused.len()).min(frame.events.len()) as u64;
    }
}
