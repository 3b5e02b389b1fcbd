//! Where events happen. Most bugs need exact geometry, so points are mostly tied to something.

use itertools::Itertools;
use rand::RngExt;

use super::choices::{Anchor, Offset};
use super::generator::Generator;
use crate::math::Vec2;

const MAX_TRIES: u32 = 16;

impl Generator<'_> {
    /// A point in the bounds, for a body of this radius.
    pub fn aim(&mut self, radius: f64) -> Vec2 {
        let anchor = self.pick(&self.swarm.anchors).unwrap_or(Anchor::Anywhere);
        let point = self.anchor(anchor, radius).unwrap_or_else(|| self.landmark());
        let point = match self.swarm.focus_area.filter(|area| !area.bounds.contains(point)) {
            Some(area) if anchor == Anchor::Landmark => self.aimed_at(area.centre),
            Some(area) => {
                self.height = area.centre.z;
                area.bounds.across(self.rng.random(), self.rng.random())
            }
            None => point,
        };
        let offset = self.pick(&self.swarm.offsets).unwrap_or(Offset::None);
        let point = point + self.offset(offset, radius);
        self.space.snapped_into(self.space.bounds, self.swarm.lattice.map_or(point, |pitch| point.snapped(pitch)))
    }

    pub fn anywhere(&mut self) -> Vec2 {
        let point = self.space.spread(self.rng.random(), self.rng.random());
        self.aimed_at(point)
    }

    /// In a level: a place by a wall or a ledge, and the way from there to open ground.
    fn border(&mut self) -> Option<(Vec2, Vec2)> {
        let kind = self.space.ground_marks.as_ref().filter(|_| self.space.axes.has_height())?.kind;
        let ground = Some(self.space.config.world_index.ground(kind)).filter(|ground| ground.node_count() > 0)?;
        let mut tries = (0..MAX_TRIES).map(|_| self.rng.random_range(0..ground.node_count() as u32));
        let node = tries.find(|&node| ground.is_border(node))?;
        let out = ground
            .neighbours(node)
            .fold(Vec2::ZERO, |sum, other| sum + Vec2::of(ground.feet(other) - ground.feet(node)));
        Some((self.aimed_at(ground.feet(node)), out.unit()))
    }

    fn landmark(&mut self) -> Vec2 {
        if let Some((at, _)) = self.border() {
            return at;
        }
        self.pick(&self.space.landmarks).unwrap_or_default()
    }

    /// A point on the outline of a solid or of the world, and the way from there to open ground.
    pub fn outline(&mut self) -> (Vec2, Vec2) {
        if let Some(border) = self.border() {
            return border;
        }
        let (bounds, solids) = (self.space.bounds, &self.space.solids);
        let mut edges = bounds.corners();
        edges.reverse();
        let solid = solids.get(self.rng.random_range(0..=solids.len()));
        let (corners, radius) = solid.map_or((&edges[..], 0.0), |solid| (&solid.corners, solid.radius));
        let side = self.rng.random_range(0..corners.len());
        let (a, b) = (corners[side], corners[(side + 1) % corners.len()]);
        let out = if a == b { self.direction() } else { -(b - a).unit().left() };
        (a + (b - a) * self.rng.random::<f64>() + out * radius, out)
    }

    fn anchor(&mut self, anchor: Anchor, radius: f64) -> Option<Vec2> {
        Some(match anchor {
            Anchor::Anywhere => self.anywhere(),
            Anchor::Landmark => self.landmark(),
            Anchor::Corner => self.pick(&self.space.bounds.corners())?,
            Anchor::Outline => self.outline().0,
            Anchor::BesideSolid => {
                let terrain = self.space.config.world_index.terrain(self.space.coverage.layer);
                // A level's landmarks are all by a wall or a ledge.
                let tries = if self.space.axes.has_height() { 1 } else { MAX_TRIES };
                let near =
                    |_| self.landmark() + Vec2::heading(self.rng.random()) * (radius * self.rng.random_range(1.0..3.0));
                (0..tries)
                    .map(near)
                    .find_or_last(|&at| (radius..3.0 * radius).contains(&terrain.distance(at, 3.0 * radius)))?
            }
            Anchor::Body => self.actor(|_| true)?.at,
            Anchor::Used => self.used_point()?,
            Anchor::InLine => {
                let body = self.rng.random_bool(0.6).then(|| self.actor(|_| true)).flatten();
                let (level, free) = (body.map_or_else(|| self.landmark(), |body| body.at), self.anywhere());
                if self.rng.random() { Vec2::new(level.x, free.y) } else { Vec2::new(free.x, level.y) }
            }
        })
    }

    pub fn offset(&mut self, offset: Offset, radius: f64) -> Vec2 {
        let epsilon = self.space.grain * f64::from(self.rng.random_range(-2..=2));
        let length = match offset {
            Offset::None => 0.0,
            Offset::Epsilon => epsilon,
            Offset::Radii if self.rng.random_bool(0.25) => self.space.speed * f64::from(self.rng.random_range(1..=8)),
            Offset::Radii => {
                radius * f64::from(self.rng.random_range(1..=8)) / 2.0 + if self.rng.random() { epsilon } else { 0.0 }
            }
            Offset::Near => radius * self.rng.random_range(0.0..4.0),
            Offset::Far => radius * self.rng.random_range(4.0..16.0),
        };
        self.direction() * length
    }

    /// A unit vector, as often as not along an axis.
    pub fn direction(&mut self) -> Vec2 {
        let parts = if self.is_aimed() { self.pick(&[4, 4, 4, 8, 4096, 4096]).unwrap_or(4) } else { 4096 };
        // Snapped, so that a quarter turn has no stray 6e-17 in it.
        Vec2::heading(f64::from(self.rng.random_range(0..parts)) / f64::from(parts)).snapped(1e-9)
    }

    /// Between `least` and `most`, with every order of magnitude as likely.
    pub fn log_uniform(&mut self, least: f64, most: f64) -> f64 {
        least * (most / least).max(1.0).powf(self.rng.random())
    }
}
