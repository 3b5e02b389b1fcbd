//! Shrinks a player's route. Taking out one turn sends all the rest astray, so the way is planned again instead.

use anyhow::Result;
use itertools::Itertools;

use super::Shrinker;
use crate::scenario::{Event, Verb};
use crate::search::reroute;

/// How many of the last turns on one stretch of ground a new route may join the old one at.
const HANDOVERS: usize = 3;
/// A stretch with fewer turns is left to the other passes.
const MIN_TURNS: usize = 4;

impl Shrinker<'_, '_> {
    /// Replaces the walk over the component of the ground that has the most turns.
    pub(super) fn shorten_route(&mut self) -> Result<bool> {
        let (space, old, trail) = (self.space, self.best.scenario.clone(), self.reproducer.trail().to_vec());
        let Some(player) = &space.player else { return Ok(false) };
        let (ground, walkable) = (space.config.world_index.ground(player.kind), player.walkable(space));
        let component_at = |tick: usize| {
            let (feet, before) = ((*trail.get(tick)?)?, trail[tick.saturating_sub(1)]?);
            let is_level = (feet.z - before.z).abs() <= walkable.profile.slope_tangent * player.speed;
            ground.locate(&walkable, feet).filter(|_| is_level).map(|node| ground.component(node))
        };
        let is_turn = |event: &&Event| {
            matches!(event.action.verb(), Verb::Steer | Verb::Goto) && event.action.body() == Some(&player.name)
        };
        let turns = old
            .events
            .iter()
            .filter(is_turn)
            .filter_map(|event| Some((component_at(event.tick as usize)?, event.tick)));
        let stretch = turns.into_group_map().into_iter().max_by_key(|(component, ticks)| (ticks.len(), *component));
        let Some((_, ticks)) = stretch.filter(|(_, ticks)| ticks.len() >= MIN_TURNS) else { return Ok(false) };
        let mut prefix = old.clone();
        prefix.end_at(ticks[0].max(player.prelude.len() as u32));
        for &handover in ticks[MIN_TURNS - 1..].iter().rev().take(HANDOVERS) {
            let Some(target) = trail[handover as usize].filter(|_| !self.reproducer.is_spent()) else { break };
            let Some(mut candidate) = reroute(self.reproducer.runner, space, &prefix, target)? else { continue };
            let (arrival, rest) = (candidate.ticks, old.events.iter().filter(|event| event.tick >= handover));
            candidate.events.extend(rest.map(|event| Event { tick: event.tick - handover + arrival, ..event.clone() }));
            candidate.ticks = old.ticks - handover + arrival + player.cell_ticks;
            if candidate.events.len() >= old.events.len() {
                break;
            }
            let (wanted, follows_trail) =
                (self.best.violation.clone(), std::mem::take(&mut self.reproducer.follows_trail));
            let is_better = self.attempt(candidate, &wanted);
            self.reproducer.follows_trail = follows_trail;
            if is_better? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
