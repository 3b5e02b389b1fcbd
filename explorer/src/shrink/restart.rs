//! Starts the bodies where they were shortly before the failure, so that whatever only brought them
//! there can go.

use std::ops::ControlFlow;

use anyhow::Result;
use smol_str::format_smolstr;

use super::Shrinker;
use crate::engine::{Frame, Kind, Request};
use crate::scenario::{Action, Event, Scenario, Verb};

/// How long before the failure a new start is tried.
const LEAD_TICKS: [u32; 7] = [1, 4, 12, 30, 70, 130, 230];

/// A scenario this short is left to the other passes.
const SHORT_TICKS: u32 = 40;

impl Shrinker<'_, '_> {
    pub(super) fn restart(&mut self) -> Result<bool> {
        let old = self.best.clone();
        let (ticks, count, fixed) = (old.scenario.ticks, old.scenario.events.len(), self.fixed_spawns());
        if !old.violation.has_exact_tick()
            || !self.space.world().takes(Verb::Spawn)
            || ticks < SHORT_TICKS && count <= 2 && fixed == 0
        {
            return Ok(false);
        }
        let (mut frames, request) = (Vec::new(), Request::new(&old.scenario.events, ticks));
        self.reproducer.runner.play(request, &mut |frame| {
            frames.extend((frame.tick == 0 || LEAD_TICKS.contains(&(ticks - frame.tick))).then(|| frame.clone()));
            ControlFlow::Continue(())
        })?;
        for frame in frames.iter().skip(1).rev() {
            let candidate = self.starting_at(&old.scenario, &frames[0], frame);
            // A clock that was running toward a limit starts again.
            let latest =
                ticks.min(ticks - frame.tick + self.space.config.limits.stuck_ticks as u32) + super::MAX_DELAY_TICKS;
            if candidate.events.len() <= 2 * count + 8 && self.attempt_by(candidate, latest)? {
                self.delete_events()?;
                let (new_ticks, new_count) = (self.best.scenario.ticks, self.best.scenario.events.len());
                // Rid of a fixed body that only spawned the others, it joins the plain cases of its bug.
                let is_plainer = fixed > 0 && self.fixed_spawns() == 0 && new_count <= count + 1;
                if is_plainer || new_count < count || new_count == count && new_ticks < ticks - ticks / 4 {
                    return Ok(true);
                }
                self.best = old.clone();
            }
        }
        Ok(false)
    }

    fn fixed_spawns(&self) -> usize {
        let is_fixed = |kind| self.space.world().kinds.get(kind).is_some_and(Kind::is_fixed);
        self.best
            .scenario
            .events
            .iter()
            .filter(|event| matches!(&event.action, Action::Spawn { kind, .. } if is_fixed(kind)))
            .count()
    }

    /// A scenario that sets `frame` up at tick 0 and goes on as `old` did.
    fn starting_at(&self, old: &Scenario, first: &Frame, frame: &Frame) -> Scenario {
        let (space, world) = (self.space, self.space.world());
        let is_in = |frame: &Frame, id| frame.bodies.iter().any(|body| body.id == id);
        let gone = first.bodies.iter().filter(|body| !is_in(frame, body.id) && world.takes(Verb::Remove));
        let mut actions: Vec<_> = gone.filter_map(|body| Some(Action::Remove { body: body.name.clone()? })).collect();
        let mut names = first.names();
        for body in frame.bodies.iter().filter(|body| !is_in(first, body.id)) {
            let name = body.name.clone().unwrap_or_else(|| format_smolstr!("born{}-{}", frame.tick, body.id));
            if world.kinds.get(&body.kind).is_some_and(|kind| kind.spawn) && !names.contains(&name) {
                let (team, at) = (body.team.unwrap_or(0).min(world.teams - 1), body.at.snapped(space.grain));
                actions.push(Action::Spawn { kind: body.kind.clone(), team, at, name: Some(name.clone()) });
                names.push(name);
            }
        }
        let (past, future) = old.events.split_at(old.events.partition_point(|event| event.tick < frame.tick));
        for name in &names {
            let is_order = |action: &&Action| action.verb().is_order() && action.body() == Some(name);
            actions.extend(past.iter().map(|event| &event.action).rfind(is_order).cloned());
        }
        let mut events: Vec<_> = actions.into_iter().map(|action| Event { tick: 0, action }).collect();
        for Event { tick, action } in future.iter().cloned() {
            names.extend(action.body().filter(|_| action.verb() == Verb::Spawn).cloned());
            let is_known = action.body().is_none_or(|body| names.contains(body));
            events.extend(is_known.then_some(Event { tick: tick - frame.tick, action }));
        }
        Scenario { engine: old.engine.clone(), ticks: old.ticks, events }
    }
}
