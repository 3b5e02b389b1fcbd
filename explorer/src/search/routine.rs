//! Runs of events that belong together, which separate draws would seldom put in a row.

use rand::RngExt;

use super::choices::Routine;
use super::generator::Generator;
use crate::math::Vec2;
use crate::scenario::{Action, Verb};

impl Generator<'_> {
    /// `None` if the world or the scene does not allow the one that was drawn.
    pub fn perform(&mut self) -> Option<()> {
        let (world, routine) = (self.space.world(), self.pick(&self.swarm.routines)?);
        match routine {
            Routine::RemoveInitialBodies if world.takes(Verb::Remove) && self.events.is_empty() => {
                for body in &self.space.initial_names {
                    if self.rng.random_bool(0.5) {
                        self.remove(body.clone());
                    }
                }
                None
            }
            Routine::Churn if world.takes(Verb::Remove) => self.churn(),
            Routine::Manoeuvre if world.takes(Verb::Steer) => self.manoeuvre(),
            _ => None,
        }
    }

    fn churn(&mut self) -> Option<()> {
        let (kind, team, stay) = (self.kind()?, self.team(), self.pick(&[0, 0, 1, 2])?);
        let at = self.aim(self.radius_of(kind));
        for _ in 0..self.log_uniform(2.0, 40.0) as u32 {
            self.spawn(kind, team, at, None)?;
            self.tick += stay;
            self.remove(self.events.last()?.action.body()?.clone());
        }
        Some(())
    }

    fn manoeuvre(&mut self) -> Option<()> {
        let actor = self.actor(|actor| actor.name.is_some() && !actor.is_fixed)?;
        let (mut eighths, turn) = (self.rng.random_range(0..8), self.pick(&[-3, -2, -2, -1, 1, 2, 2, 3])?);
        let longest = (self.space.radius / self.space.speed).max(1.0) * self.log_uniform(2.0, 10.0);
        for _ in 0..self.rng.random_range(2..8) {
            let toward = self.space.level_vector(Vec2::heading(f64::from(eighths) / 8.0) * (8.0 * actor.radius));
            self.add(Action::Steer { body: actor.name.clone()?, toward });
            self.tick += self.rng.random_range(1.0..=longest) as u32;
            eighths += if self.rng.random_bool(0.85) { turn } else { -turn };
        }
        self.act_on(&actor, Verb::Act, None);
        Some(())
    }
}
