//! Plays changed copies of an example, and says whether each still fails.

use anyhow::Result;

use crate::checks::{Violation, is_much_worse};
use crate::engine::Interrupted;
use crate::scenario::{Action, Point, Scenario};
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

    /// Moves every point of `action`, and keeps a goal inside the bounds. Says whether that changed the goal.
    pub fn transform(
        &self,
        action: &mut Action,
        place: impl Fn(Point) -> Point,
        vector: impl Fn(Point) -> Point,
    ) -> bool {
        let (grain, bounds) = (self.space.grain, self.space.world().bounds);
        if let Some(point) = action.place_mut() {
            *point = place(*point).snapped(grain);
        } else if let Some(point) = action.vector_mut() {
            *point = vector(*point).snapped(grain);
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
