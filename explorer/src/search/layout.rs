//! Layouts: the places of a group of bodies, and the goals that set them against each other.

use rand::RngExt;

use super::choices::Layout;
use super::generator::Generator;
use crate::engine::Mirror;
use crate::math::Vec2;

/// One body's part in a layout.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub kind: usize,
    pub team: u32,
    pub at: Vec2,
    pub goal: Option<Vec2>,
}

impl Generator<'_> {
    /// A group of about `count` bodies, which take after `first` and stand round its place.
    pub fn lay_out(&mut self, first: Member, count: usize) -> Option<Vec<Member>> {
        let (Member { kind, team, at: centre, .. }, radius) = (first, self.radius_of(first.kind));
        let (way, enemy, grain) = (self.direction(), self.enemy_of(team), self.space.grain);
        let at = |at| Member { at, ..first };
        let crossing = |from, to, team| Member { kind, team, at: from, goal: Some(to) };
        let layout = self.pick(&self.swarm.layouts)?;
        let mut members: Vec<_> = match layout {
            Layout::Single => return Some(vec![first]),
            Layout::Pile | Layout::Grid => {
                let pitch = if let Layout::Pile = layout { self.least_pitch() } else { self.pitch(radius) };
                let columns = if self.rng.random_bool(0.3) { count } else { count.isqrt() };
                let corner = centre - (way * (columns / 2) as f64 + way.left() * (count / columns / 2) as f64) * pitch;
                let offset = |place: usize| way * (place % columns) as f64 + way.left() * (place / columns) as f64;
                (0..count).map(|place| at(corner + offset(place) * pitch)).collect()
            }
            Layout::Scatter => {
                let spread = radius * self.log_uniform(1.0, 20.0) + self.least_pitch() * (count as f64).sqrt();
                let member = |_| {
                    let offset = Vec2::heading(self.rng.random()) * (spread * self.rng.random::<f64>().sqrt());
                    Member { team: self.team(), ..at(centre + offset) }
                };
                (0..count).map(member).collect()
            }
            Layout::Ring => {
                let (parts, beyond) = (self.pick(&[count, count.next_multiple_of(4)])? as f64, self.pick(&[0.0, 1.0])?);
                let distance = self.pitch(radius) * (parts / 6.0).max(self.log_uniform(0.5, 6.0));
                let centre = centre.snapped(grain);
                let offsets = (0..count).map(|place| Vec2::heading(place as f64 / parts) * distance);
                offsets.map(|offset| crossing(centre + offset, centre - offset * beyond, team)).collect()
            }
            Layout::Opposed => {
                let distance = radius * self.log_uniform(1.0, 16.0) + self.least_pitch() / 2.0;
                let file = self.pick(&[way, way.left()])? * self.pitch(radius);
                let offsets = (0..count / 2).map(|place| (way * distance + file * place as f64).snapped(grain));
                let ends = offsets.map(|offset| (centre + offset, centre - offset));
                ends.flat_map(|(a, b)| [crossing(a, b, team), crossing(b, a, enemy)]).collect()
            }
            Layout::Gate => {
                let post = self.fixed_kind().unwrap_or(kind);
                let half = self.radius_of(post) + radius * self.pick(&[0.0, 0.5, 0.9, 1.0, 1.0, 1.0, 1.1])?;
                let half = way.left() * (half + grain * f64::from(self.rng.random_range(-1..=2)));
                let approach = way * (radius * self.pick(&[0.0, 2.0, 4.0, 8.0])?);
                let [left, right] =
                    [centre + half, centre - half].map(|at| Member { kind: post, ..crossing(at, at, team) });
                return Some(vec![crossing(centre - approach, centre + way * (6.0 * radius), team), left, right]);
            }
            Layout::Twins => {
                let (far, size) = (Mirror::Rotate.place(self.space.bounds, centre), self.space.bounds.size());
                let is_flipped_in_y = self.rng.random_bool(0.8) == (size.y > size.x);
                let image = if is_flipped_in_y { Vec2::new(centre.x, far.y) } else { Vec2::new(far.x, centre.y) };
                return Some(vec![crossing(centre, image, team), crossing(image, centre, enemy)]);
            }
            Layout::Pinch => {
                let ((wall, out), presser) = (self.outline(), self.often_fixed_kind()?);
                let [near, far] =
                    [0.0, self.radius_of(presser)].map(|least| least + radius * self.rng.random::<f64>().powi(2));
                let presser = Member { kind: presser, ..crossing(wall + out * far, wall, team) };
                return Some(vec![at(wall + out * near), presser]);
            }
        };
        if self.rng.random_bool(0.4) {
            for member in &mut members {
                member.kind = self.kind()?;
            }
        }
        Some(members)
    }

    /// The distance between neighbours in a row.
    fn pitch(&mut self, radius: f64) -> f64 {
        let epsilon = self.space.grain * f64::from(self.rng.random_range(-1..=1));
        let diameters = self.pick(&[0.1, 0.5, 1.0, 1.0, 1.0, 1.2, 1.5, 2.0]).unwrap_or(1.0);
        (2.0 * radius * diameters + epsilon).max(self.least_pitch())
    }

    /// The world's spawn clearance, with some room for rounding.
    fn least_pitch(&self) -> f64 {
        1.02 * self.space.world().spawn_clearance
    }
}
