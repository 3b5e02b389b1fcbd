//! Spawn layouts: groups of bodies, and the goals that set them against each other.

use rand::RngExt;

use super::choices::{Layout, Offset};
use super::generator::Generator;
use crate::engine::Mirror;
use crate::math::Vec2;

impl Generator<'_> {
    /// Spawns a group, about `centre` if that is given.
    pub fn lay_out(&mut self, centre: Option<Vec2>) -> Option<()> {
        let (kind, team) = (self.kind()?, self.team());
        let radius = self.radius_of(kind);
        let centre = centre.unwrap_or_else(|| self.aim(radius));
        let (way, count) =
            (self.direction(), self.log_uniform(2.0, self.remaining_spawns().max(2) as f64 + 1.0) as usize);
        let (is_mixed, shared_goal) = (self.rng.random_bool(0.4), self.rng.random_bool(0.6).then(|| self.aim(radius)));
        let member = |this: &mut Self, at: Vec2, team: u32, goal: Option<Vec2>| {
            let kind = if is_mixed { this.kind()? } else { kind };
            this.spawn(kind, team, at, goal)
        };
        match self.pick(&self.swarm.layouts)? {
            Layout::Twins => {
                let bounds = self.space.bounds;
                let far = Mirror::Rotate.place(bounds, centre);
                let is_tall = bounds.size().y > bounds.size().x;
                let image = if self.rng.random_bool(0.8) == is_tall {
                    Vec2::new(centre.x, far.y)
                } else {
                    Vec2::new(far.x, centre.y)
                };
                self.spawn(kind, team, centre, Some(image));
                self.spawn(kind, self.enemy_of(team), image, Some(centre))?;
            }
            Layout::Converging => {
                let (distance, parts) = (self.pitch(radius) * self.log_uniform(1.0, 6.0), self.pick(&[4, 4, 8])?);
                let first = self.rng.random_range(0..parts);
                for side in (first..first + parts).take(count.max(3)) {
                    let offset = Vec2::heading(f64::from(side) / f64::from(parts)) * distance;
                    member(self, centre.snapped(self.space.grain) + offset, team, Some(centre));
                }
            }
            Layout::Pinch => {
                let ((wall, out), presser) = (self.outline(), self.often_fixed_kind()?);
                let [near, far] =
                    [0.0, self.radius_of(presser)].map(|least| least + radius * self.rng.random::<f64>().powi(2));
                self.spawn(kind, team, wall + out * near, shared_goal);
                self.spawn(presser, team, wall + out * far, Some(wall))?;
            }
            Layout::Single => self.spawn(kind, team, centre, None)?,
            Layout::Pile => (0..count).try_for_each(|_| member(self, centre, team, shared_goal))?,
            Layout::Scatter => {
                let spread = radius * self.log_uniform(1.0, 20.0);
                for _ in 0..count {
                    let offset = Vec2::heading(self.rng.random()) * (spread * self.rng.random::<f64>().sqrt());
                    let team = self.team();
                    member(self, centre + offset, team, shared_goal);
                }
            }
            Layout::Line => {
                let pitch = way * self.pitch(radius);
                for place in 0..count {
                    member(self, centre + pitch * place as f64, team, shared_goal);
                }
            }
            Layout::Ring => {
                let distance = self.pitch(radius) * (count as f64 / 6.0).max(self.log_uniform(0.5, 6.0));
                for place in 0..count {
                    let offset = Vec2::heading(place as f64 / count as f64) * distance;
                    member(self, centre + offset, team, Some(centre - offset));
                }
            }
            Layout::Opposed => {
                let (distance, pitch) = (radius * self.log_uniform(1.0, 16.0), self.pitch(radius));
                let file = if self.rng.random() { way } else { way.left() };
                for place in 0..count / 2 {
                    let offset = (way * distance + file * (pitch * place as f64)).snapped(self.space.grain);
                    member(self, centre + offset, team, Some(centre - offset));
                    member(self, centre - offset, self.enemy_of(team), Some(centre + offset));
                }
            }
            Layout::Gate => {
                let post = self.fixed_kind().unwrap_or(kind);
                let half = self.radius_of(post) + radius * self.pick(&[0.0, 0.5, 0.9, 1.0, 1.0, 1.0, 1.1])?;
                let half = way.left() * (half + self.space.grain * f64::from(self.rng.random_range(-1..=2)));
                let approach = way * (radius * self.pick(&[0.0, 2.0, 4.0, 8.0])?);
                self.spawn(kind, team, centre - approach, Some(centre + way * (6.0 * radius)));
                [half, -half]
                    .into_iter()
                    .try_for_each(|side| self.spawn(post, team, centre + side, Some(centre + side)))?;
            }
            Layout::NearbyEnemy => {
                let drawn = self.actor(|actor| !actor.is_fixed);
                let (near, team) = drawn.map_or((centre, team), |drawn| (drawn.at, self.enemy_of(drawn.team)));
                let at = near + self.offset(Offset::Far, radius);
                self.spawn(kind, team, at, Some(near))?;
            }
        }
        Some(())
    }

    /// The distance between neighbours in a row.
    fn pitch(&mut self, radius: f64) -> f64 {
        let epsilon = self.space.grain * f64::from(self.rng.random_range(-1..=1));
        2.0 * radius * self.pick(&[0.1, 0.5, 1.0, 1.0, 1.0, 1.2, 1.5, 2.0]).unwrap_or(1.0) + epsilon
    }
}
