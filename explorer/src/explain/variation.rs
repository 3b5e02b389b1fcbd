//! Plays changed copies of an example, and says whether each still fails.

use anyhow::Result;

use crate::checks::{Violation, is_much_worse};
use crate::engine::Interrupted;
use crate::math::Vec2;
use crate::scenario::{Action, Scenario};
use crate::search::SearchSpace;
use crate::shrink::{Example, Reproducer};

/// A variation may fail this many ticks later than the example, plus a quarter as late again.
const MAX_DELAY_TICKS: u32 = 10;

/// What a variation did.
pub(super) enum Outcome {
    Fails(Box<Violation>),
    Passes,
    /// The world line does not allow its events.
    Invalid,
}

pub(super) struct Variations<'a, 'b> {
    pub reproducer: &'a mut Reproducer<'b>,
    pub space: &'a SearchSpace,
    pub example: &'a Example,
    /// Of the body at fault.
    pub radius: f64,
    /// The worst margin among the variations that failed.
    pub worst_margin: f64,
}

impl Outcome {
    pub fn fails(&self) -> bool {
        matches!(self, Self::Fails(_))
    }

    pub fn is_valid(&self) -> bool {
        !matches!(self, Self::Invalid)
    }
}

impl Variations<'_, '_> {
    /// The example's scenario, with each action changed and given its number.
    pub fn changed(&self, mut change: impl FnMut(usize, &mut Action)) -> Scenario {
        let mut scenario = self.example.scenario.clone();
        for (number, event) in scenario.events.iter_mut().enumerate() {
            change(number, &mut event.action);
        }
        scenario
    }

    /// Moves every point of `action` in the plan, on to the nearest storey, and keeps a goal inside the bounds. Says
    /// whether that changed the goal.
    pub fn transform(&self, action: &mut Action, place: impl Fn(Vec2) -> Vec2, vector: impl Fn(Vec2) -> Vec2) -> bool {
        let (world_index, axes, grain) = (&self.space.config.world_index, self.space.axes, self.space.grain);
        let spawn = self.example.scenario.events.iter().find_map(|event| match &event.action {
            Action::Spawn { kind, name, .. } if name.as_ref() == action.body() => {
                self.space.world().kinds.get_index_of(kind)
            }
            _ => None,
        });
        let (kind, bounds) = (spawn.unwrap_or(0), self.space.world().bounds);
        if let Some(point) = action.place_mut() {
            let feet = world_index.feet_at(kind, *point);
            *point = world_index.place(kind, place(Vec2::of(feet)), feet.z).snapped(grain);
        } else if let Some(point) = action.vector_mut() {
            let own = axes.to_rig(*point);
            *point = axes.to_engine(vector(Vec2::of(own)).at_height(own.z)).snapped(grain);
        }
        let Action::Goto { to, .. } = action else { return false };
        std::mem::replace(to, bounds.nearest(*to)) != *to
    }

    /// A failure that is much worse than the example's, or follows from something else, may be another bug, and does not count.
    pub fn play(&mut self, mut scenario: Scenario) -> Result<Outcome> {
        if self.reproducer.is_spent() {
            return Err(Interrupted.into());
        }
        let is_old = |action: &Action| self.example.scenario.events.iter().any(|old| old.action == *action);
        if !scenario.events.iter().all(|event| self.space.allows(&event.action) || is_old(&event.action)) {
            return Ok(Outcome::Invalid);
        }
        scenario.ticks += MAX_DELAY_TICKS + self.example.scenario.ticks / 4;
        let wanted = &self.example.violation;
        let is_alike = |seen: &Violation| seen.follows == wanted.follows && !is_much_worse(seen.margin, wanted.margin);
        let seen = self.reproducer.find(&scenario, wanted, &is_alike)?;
        self.worst_margin = seen.iter().map(|seen| seen.margin).fold(self.worst_margin, f64::min);
        Ok(seen.map_or(Outcome::Passes, |seen| Outcome::Fails(Box::new(seen))))
    }
}
