//! Adds edges to a tree.

use anyhow::Result;

use super::failure::Failure;
use super::play::Played;
use super::player::search_level;
use super::tree::{Tree, Vertex};
use super::{Edge, Strategy};
use crate::engine::{CancelToken, Runner};
use crate::scenario::Scenario;

/// A tree stops adding vertices once they hold this many bodies, which bounds its memory.
const MAX_HELD_BODIES: usize = 100_000;

impl Tree<'_> {
    /// Adds up to `edges` edges. After each, or after a few of a player's, `on_edge` gets what broke on it, and may borrow the engine.
    pub fn grow(
        &mut self,
        runner: &mut Runner,
        edges: u64,
        cancel: &CancelToken,
        mut on_edge: impl FnMut(&mut Runner, &Self, Vec<Failure>) -> Result<()>,
    ) -> Result<()> {
        runner.clear();
        if let Some(role) = self.player_role {
            return search_level(self, runner, (role, edges), cancel, &mut on_edge);
        }
        for _ in (0..edges).take_while(|_| !cancel.is_cancelled()) {
            let played_before = runner.played_ticks;
            let failures = self.extend(runner)?;
            self.stats.played_ticks += runner.played_ticks - played_before;
            on_edge(runner, self, failures)?;
        }
        Ok(())
    }

    fn extend(&mut self, runner: &mut Runner) -> Result<Vec<Failure>> {
        let plan = self.plan();
        let mut played = self.play(runner, &plan)?;
        let (start, last_tick) = (self.vertices[plan.vertex].checker.scene.tick, played.run.last_tick());
        let (new_ticks, restores) = (last_tick.saturating_sub(start), runner.restores.clone());
        self.refusals.learn(self.events.partition_point(|event| event.tick < last_tick), &played.refused);
        let is_sound = played.first_new_tick.is_none() && !played.run.has_crashed && !played.has_diverged;
        if is_sound {
            if played.run.is_over && self.space.strategy == Strategy::Rrt {
                self.learn_essential(runner, last_tick)?;
            }
            self.events.retain(|event| event.tick < last_tick);
            self.compare_runs(runner, &mut played, new_ticks, &restores)?;
        }

        let Played { run, ticks, triggered_by, circumstances, path, .. } = played;
        let (scene, violations) = (&run.checker.scene, &run.results.violations);
        let first = violations.iter().find(|violation| violation.follows.is_none());
        self.stats.results.absorb(&run.results);
        self.stats.ticks += u64::from(new_ticks);
        self.stats.events += run.events;
        self.stats.idle_events += run.idle_events;
        self.stats.edges.push(Edge {
            parent: self.vertices[plan.vertex].edge,
            events: self.events[plan.prefix.min(self.events.len())..].into(),
            ticks: violations.iter().map(|violation| violation.tick).fold(last_tick, u32::max),
            path: path.finish(violations),
            failures: self.space.edge_failures(violations, (scene, &self.events), &restores),
        });
        self.failed_body_ticks += first.map_or(0, |_| run.results.mobile_bodies);
        let mut failures = Vec::new();
        for (place, violation) in violations.iter().enumerate() {
            let ticks = if violation.across_runs().is_some() { last_tick.max(violation.tick) } else { ticks };
            let scenario = Scenario { engine: self.space.world().name.clone(), ticks, events: self.events.clone() };
            let circumstances = circumstances.get(place).copied().unwrap_or_default();
            failures.push(Failure {
                scenario,
                violation: violation.clone(),
                circumstances,
                restores: restores.clone(),
                edge: Some(self.stats.edges.len() - 1),
            });
            self.symptoms.insert(violation.symptom());
        }

        let can_go_on = is_sound && !run.is_over && last_tick < self.swarm.horizon_ticks;
        if can_go_on && self.held_bodies < MAX_HELD_BODIES && self.space.strategy == Strategy::Rrt {
            self.held_bodies += scene.tracks.len() + 4;
            self.selector.note(self.space, self.vertices.len(), scene, triggered_by);
            self.selector.note_cost(self.space, new_ticks);
            self.selector.note_margins(self.vertices.len(), self.events.len(), &run.results);
            let (edge, swarm) = (Some(self.stats.edges.len() - 1), self.swarm.clone());
            self.vertices.push(Vertex { edge, parent: plan.vertex, checker: run.checker, swarm, has_waited: false });
        } else {
            runner.release(&self.events, last_tick);
        }
        Ok(failures)
    }
}
