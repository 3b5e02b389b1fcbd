//! Small changes to events that brought one of the engine's own margins down.

use rand::RngExt;

use super::generator::Generator;
use crate::scenario::Action;

impl Generator<'_> {
    /// Changes one of the events from place `first` on. None moves before the generator's tick.
    pub fn mutate(&mut self, first: usize) -> Option<()> {
        let place = (first < self.events.len()).then(|| self.rng.random_range(first..self.events.len()))?;
        let (mut event, space) = (self.events[place].clone(), self.space);
        let shift = self.direction() * self.log_uniform(space.grain.max(space.radius / 1000.0), 8.0 * space.radius);
        let shifted = |kind, point| space.config.world_index.feet_at(kind, point) + shift.at_height(0.0);
        match (self.rng.random_range(0..8), &mut event.action) {
            (0, _) => {
                let name = self
                    .events
                    .remove(place)
                    .action
                    .body()
                    .filter(|_| matches!(event.action, Action::Spawn { .. }))
                    .cloned();
                self.events.retain(|other| name.is_none() || other.action.body() != name.as_ref());
                return Some(());
            }
            (1 | 2, action) => {
                let last =
                    space.world().spawn_until.filter(|_| matches!(action, Action::Spawn { .. })).unwrap_or(u32::MAX);
                let [earliest, latest] = [self.events[..place].last(), self.events.get(place + 1)]
                    .map(|other| other.map(|other| other.tick));
                let moved = event.tick.saturating_add_signed(self.rng.random_range(-4..=4));
                event.tick = moved.min(latest.unwrap_or(u32::MAX)).min(last).max(earliest.unwrap_or(0)).max(self.tick);
            }
            (choice, Action::Spawn { kind, team, at, .. }) => {
                let new_kind = if choice == 3 { self.kind()? } else { space.world().kinds.get_index_of(kind)? };
                *at = space.spawn_point(
                    new_kind,
                    *team,
                    if choice == 3 { space.config.world_index.feet_at(new_kind, *at) } else { shifted(new_kind, *at) },
                )?;
                *kind = space.config.world_index.kinds[new_kind].name.clone();
            }
            (_, Action::Goto { body, to }) => {
                let kind =
                    self.actors.iter().find(|actor| actor.name.as_ref() == Some(body)).map_or(0, |actor| actor.kind);
                *to = space.goal_point(kind, shifted(kind, *to));
            }
            (_, Action::Push { by: vector, .. } | Action::Steer { toward: vector, .. }) => {
                let changed = (*vector + space.axes.level_vector(shift)).snapped(space.grain);
                *vector = (changed.length() < space.world().bounds.size().length()).then_some(changed)?;
            }
            (_, Action::Act { action, value, .. }) => {
                let [least, most] = space.world().actions[&*action];
                *value = (*value + self.pick(&[-1.0, 1.0])?).clamp(least, most);
            }
            (_, Action::Remove { .. }) => {}
        }
        self.events[place] = event;
        Some(())
    }
}
