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

/// Vogel's spiral, which packs any number of points into a disc, none nearer than 1 to another.
fn sunflower(place: usize) -> Vec2 {
    const GOLDEN_TURN: f64 = 0.381_966;
    Vec2::heading(GOLDEN_TURN * place as f64) * (0.65 * (place as f64 + 0.5).sqrt())
}

impl Generator<'_> {
    /// A group of about `count` bodies, which take after `first` and stand round its place.
    pub fn lay_out(&mut self, first: Member, count: usize) -> Option<Vec<Member>> {
        let (Member { kind, team, at: centre, .. }, radius) = (first, self.radius_of(first.kind));
        let (way, enemy, grain) = (self.direction(), self.enemy_of(team), self.space.grain);
        let at = |at| Member { at, ..first };
        let crossing = |from, to, team| Member { kind, team, at: from, goal: Some(to) };
        let layout = self.pick(&self.swarm.layouts)?;
        let mut posts = Vec::new();
        let mut members: Vec<_> = match layout {
            Layout::Single => return Some(vec![first]),
            Layout::Pile | Layout::Grid => {
                let pitch = if let Layout::Pile = layout { self.least_pitch() } else { self.pitch(radius) };
                let columns = if self.rng.random_bool(0.3) { count } else { count.isqrt() };
                let corner = centre - (way * (columns / 2) as f64 + way.left() * (count / columns / 2) as f64) * pitch;
                let offset = |place: usize| way * (place % columns) as f64 + way.left() * (place / columns) as f64;
                (0..count).map(|place| at(corner + offset(place) * pitch)).collect()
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
            Layout::Crush => {
                let (point, out) = if self.swarm.focus_area.is_none() { self.outline() } else { (centre, way) };
                let room = radius * self.log_uniform(0.3, 4.0);
                for _ in 0..self.rng.random_range(1..=4) {
                    let Some(kind) = self.fixed_kind() else { break };
                    let side = (out + Vec2::heading(self.rng.random()) * 1.2).unit();
                    let distance = self.radius_of(kind) + room * self.rng.random_range(0.7..1.3) + self.least_pitch();
                    posts.push(Member { kind, ..at(point + side * distance) });
                }
                let pitch = (radius * self.log_uniform(0.02, 2.0)).max(self.least_pitch());
                let middle = point + out * (room / 2.0);
                (0..count).map(|place| crossing(middle + sunflower(place) * pitch, point, team)).collect()
            }
            Layout::Trips => {
                // Short enough to arrive and come to rest within the edge.
                let (length, arrives) = (0.4 * self.span * self.space.speed, self.rng.random_bool(0.5));
                let trip = |_| {
                    let (point, far) = (self.aim(radius), self.anywhere());
                    let run_up = if arrives { length } else { length * self.rng.random_range(-1.0..1.0_f64).max(0.0) };
                    crossing(point + (point - far).unit() * run_up, if arrives { point } else { far }, self.team())
                };
                (0..count).map(trip).collect()
            }
        };
        if matches!(layout, Layout::Trips) || self.rng.random_bool(0.4) {
            for member in &mut members {
                member.kind = self.kind()?;
            }
        }
        Some([posts, members].concat())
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
