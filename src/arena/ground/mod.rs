//! The fixed bodies as obstacles.
//!
//! Everything that reads them works in a team's *view*, in which that team starts at negative y.
//! The two teams then run the same arithmetic on the same numbers, so no tie or rounding there can
//! break the mirror.

mod free_point;
mod slide;

pub(super) use free_point::ROUNDING;

use super::rules::{Layout, Rules};
use super::{BodyId, Refusal, Team};
use crate::geometry::{Point, Rect, Segment, squared};

/// A gap must be this much wider than a troop to count as open, which covers rounding.
const GAP_SLACK: i32 = 6;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Disc {
    pub id: BodyId,
    pub at: Point,
    pub radius: i32,
}

/// Something that a troop cannot walk through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    Disc(BodyId),
    /// One of the layout's waters.
    Water(usize),
    Edge,
}

/// A gap between a disc and another obstacle that the widest troop cannot pass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Narrows {
    pub disc: BodyId,
    pub other: Obstacle,
    /// From the disc's centre across the gap, in team 0's view.
    pub line: Segment,
    /// The widest radius that passes.
    pub passes: i32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Ground {
    /// In each team's view, sorted by position.
    discs: [Vec<Disc>; 2],
    /// These never form a ring, so all free ground is connected.
    narrows: Vec<Narrows>,
    widest_disc: i32,
}

/// The ground as one troop meets it, in its team's view.
#[derive(Clone, Copy)]
pub(crate) struct Terrain<'a> {
    pub layout: &'a Layout,
    pub ground: &'a Ground,
    pub team: Team,
    pub radius: i32,
    pub stopped_by_water: bool,
}

impl Ground {
    pub fn add(&mut self, rules: &Rules, id: BodyId, at: Point, radius: i32) -> Result<(), Refusal> {
        let disc = Disc { id, at, radius };
        if at.y.abs() < rules.layout.bank + radius {
            return Err(Refusal::OnRiver);
        }
        let narrows = self.narrows_round(rules, disc)?;
        if self.closes_ring(&rules.layout, &narrows) {
            return Err(Refusal::ClosesRing);
        }
        self.narrows.extend(narrows);
        self.widest_disc = self.widest_disc.max(radius);
        for (team, discs) in Team::BOTH.into_iter().zip(&mut self.discs) {
            let at = team.view(at);
            discs.insert(discs.partition_point(|other| other.at < at), Disc { at, ..disc });
        }
        Ok(())
    }

    pub fn remove(&mut self, id: BodyId) {
        for discs in self.discs.iter_mut() {
            discs.retain(|disc| disc.id != id);
        }
        self.narrows.retain(|narrows| narrows.disc != id && narrows.other != Obstacle::Disc(id));
    }

    /// Every disc whose edge may come within `distance` of `area`.
    #[inline]
    fn discs_near(&self, team: Team, area: Rect, distance: i32) -> impl Iterator<Item = &Disc> + Clone {
        let (discs, reach) = (&self.discs[team.index()], distance + self.widest_disc);
        let first = discs.partition_point(|disc| disc.at.x < area.low.x - reach);
        let columns = discs[first..].iter().take_while(move |disc| disc.at.x <= area.high.x + reach);
        columns.filter(move |disc| area.low.y - reach <= disc.at.y && disc.at.y <= area.high.y + reach)
    }

    fn narrows_round(&self, rules: &Rules, disc: Disc) -> Result<Vec<Narrows>, Refusal> {
        let mut all = Vec::new();
        let mut measure = |other, to: Point, radii: i32, sides: i32| {
            let passes = (disc.at.distance(to) - radii - GAP_SLACK).div_euclid(sides);
            if passes < rules.widest_walker {
                all.push(Narrows { disc: disc.id, other, line: Segment { from: disc.at, to }, passes });
            }
        };
        let reach = disc.radius + 2 * rules.widest_walker + GAP_SLACK + 2;
        for other in self.discs_near(Team::South, Rect { low: disc.at, high: disc.at }, reach) {
            if disc.at.distance_squared(other.at) < squared(disc.radius + other.radius) {
                return Err(Refusal::OnFixedBody);
            }
            measure(Obstacle::Disc(other.id), other.at, disc.radius + other.radius, 2);
        }
        // Water and edges stop only a centre, so such a gap need hold just one radius.
        for (number, water) in rules.layout.waters.iter().enumerate() {
            measure(Obstacle::Water(number), water.nearest(disc.at), disc.radius, 1);
        }
        for side in rules.layout.bounds.sides() {
            measure(Obstacle::Edge, side.nearest(disc.at), disc.radius, 1);
        }
        Ok(all)
    }

    /// Whether two of a new disc's narrows lead to obstacles that are already joined.
    fn closes_ring(&self, layout: &Layout, new: &[Narrows]) -> bool {
        let piece = |obstacle| match obstacle {
            Obstacle::Water(number) if number == 0 || number == layout.bridges.len() => Obstacle::Edge,
            other => other,
        };
        let mut reached = Vec::new();
        for (number, narrows) in new.iter().enumerate() {
            if reached.contains(&piece(narrows.other)) {
                return true;
            }
            let mut next = reached.len();
            reached.push(piece(narrows.other));
            while let Some(&here) = reached.get(next).filter(|_| number + 1 < new.len()) {
                for old in &self.narrows {
                    let ends = [Obstacle::Disc(old.disc), piece(old.other)];
                    if ends.contains(&here) {
                        reached.extend(ends.into_iter().find(|end| !reached.contains(end)));
                    }
                }
                next += 1;
            }
        }
        false
    }
}

impl<'a> Terrain<'a> {
    /// The discs within `distance` of touching the troop somewhere in `area`, and perhaps others.
    /// Each is grown by the troop's radius, so the troop is a point against it.
    #[inline]
    pub fn discs_near(self, area: Rect, distance: i32) -> impl Iterator<Item = Disc> + Clone + 'a {
        let near = self.ground.discs_near(self.team, area, distance + self.radius);
        near.map(move |disc| Disc { radius: disc.radius + self.radius, ..*disc })
    }

    #[inline]
    pub fn discs_round(self, at: Point, distance: i32) -> impl Iterator<Item = Disc> + Clone + 'a {
        self.discs_near(Rect { low: at, high: at }, distance)
    }

    /// The gaps that are too narrow for this troop.
    #[inline]
    pub fn narrows(self) -> impl Iterator<Item = Narrows> + 'a {
        let stops = move |narrows: &&Narrows| {
            narrows.passes < self.radius && (self.stopped_by_water || !matches!(narrows.other, Obstacle::Water(_)))
        };
        self.ground.narrows.iter().filter(stops).map(move |narrows| {
            let line = Segment { from: self.team.view(narrows.line.from), to: self.team.view(narrows.line.to) };
            Narrows { line, ..*narrows }
        })
    }

    /// How far the troop can move from `at`, any way, and touch no disc. Negative under one.
    pub fn clearance(self, at: Point) -> i32 {
        const MAX_LOOK: i32 = 6000;
        let gap = |disc: Disc| if disc.covers(at) { -1 } else { (at.distance(disc.at) - disc.radius - 1).max(0) };
        self.discs_round(at, MAX_LOOK).map(gap).fold(MAX_LOOK, i32::min)
    }

    #[inline]
    pub fn is_wet(self, at: Point) -> bool {
        self.stopped_by_water && self.layout.is_water(at)
    }

    pub fn is_free(self, at: Point) -> bool {
        self.layout.bounds.contains(at) && !self.is_wet(at) && !self.discs_round(at, 0).any(|disc| disc.covers(at))
    }
}

impl Disc {
    #[inline]
    pub fn covers(self, point: Point) -> bool {
        self.at.distance_squared(point) < squared(self.radius)
    }
}
