//! The shortest way round fixed bodies: A* over the corners of obstacles.
//!
//! An obstacle's corners join the graph only once it has blocked a leg, and a leg is tested only
//! when it is the best one left, so the work follows what is in the way and not what is on the map.
//! The graph grows during the search and the buffers are reused, which no library's A* allows.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Trip, Way};
use crate::arena::ground::{Disc, Obstacle};
use crate::geometry::{COMPASS, Point, Rect, scale};

/// 2 cos²(π/16). A side of a 16-gon faces a point whose extents toward the side's two corners add
/// up to more than this, in radii.
const TWICE_COSINE_SQUARED: i32 = 31521;

#[derive(Clone, Copy, Debug)]
enum Shape {
    Round(Disc),
    Water(Rect),
}

/// A point whose shortest way from the start is known.
#[derive(Clone, Copy, Debug)]
struct Reached {
    at: Point,
    cost: i32,
    /// The first corner on the way here.
    first: Option<Point>,
    bridge: Option<u8>,
}

/// An untested leg. The order of the fields is the order of the search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Leg {
    estimate: i32,
    to: Point,
    from: usize,
    cost: i32,
    bridge: Option<u8>,
}

#[derive(Debug, Default)]
pub(crate) struct Search {
    known: Vec<(Obstacle, Shape)>,
    reached: Vec<Reached>,
    legs: BinaryHeap<Reverse<Leg>>,
}

impl Search {
    pub(super) fn shortest(&mut self, trip: Trip) -> Option<Way> {
        self.known.clear();
        self.reached.clear();
        self.legs.clear();
        self.reach(&trip, Reached { at: trip.from, cost: 0, first: None, bridge: None });
        while let Some(Reverse(leg)) = self.legs.pop() {
            let from = self.reached[leg.from];
            if leg.to != trip.to && self.reached.iter().any(|reached| reached.at == leg.to) {
                continue;
            }
            let bridge = from.bridge.or(leg.bridge);
            match trip.blocker(from.at, leg.to) {
                Some(obstacles) => {
                    for obstacle in obstacles {
                        self.learn(&trip, obstacle);
                    }
                }
                None if leg.to == trip.to => return Some(Way { corner: from.first, bridge }),
                None => {
                    let first = from.first.or(Some(leg.to));
                    self.reach(&trip, Reached { at: leg.to, cost: leg.cost, first, bridge });
                }
            }
        }
        None
    }

    fn reach(&mut self, trip: &Trip, point: Reached) {
        let from = self.reached.len();
        self.reached.push(point);
        self.offer(trip, from, trip.to);
        for number in 0..self.known.len() {
            self.offer_corners(trip, from, self.known[number].1);
        }
    }

    fn learn(&mut self, trip: &Trip, obstacle: Obstacle) {
        if self.known.iter().any(|&(known, _)| known == obstacle) {
            return;
        }
        let shape = match obstacle {
            Obstacle::Edge => None,
            Obstacle::Water(number) => Some(Shape::Water(trip.terrain.layout.waters[number])),
            Obstacle::Disc(id) => {
                trip.terrain.discs_near(trip.terrain.layout.bounds, 0).find(|disc| disc.id == id).map(Shape::Round)
            }
        };
        if let Some(shape) = shape {
            self.known.push((obstacle, shape));
            for from in 0..self.reached.len() {
                self.offer_corners(trip, from, shape);
            }
        }
    }

    /// A shortest way meets a disc only at the two corners where the sides in view end.
    fn offer_corners(&mut self, trip: &Trip, from: usize, shape: Shape) {
        let disc = match shape {
            Shape::Water(rect) => {
                for to in rect.corners() {
                    self.offer(trip, from, to);
                }
                return;
            }
            Shape::Round(disc) => disc,
        };
        let offset = self.reached[from].at - disc.at;
        // From a corner, its own two sides must count as in view despite rounding.
        let beyond = scale(disc.radius, TWICE_COSINE_SQUARED) - 2;
        let extents = COMPASS.map(|direction| direction.extent(offset));
        let faces = |side: usize| extents[side % 16] + extents[(side + 1) % 16] > beyond;
        // The building that it has come to strike is as good at any corner in view.
        let is_goal = trip.building.is_some_and(|(id, _)| id == disc.id);
        for corner in (0..16).filter(|&corner| faces(corner) != faces(corner + 15) || is_goal && faces(corner)) {
            self.offer(trip, from, disc.at + COMPASS[corner].times(disc.radius + 1));
        }
    }

    fn offer(&mut self, trip: &Trip, from: usize, to: Point) {
        let (start, layout) = (self.reached[from], trip.terrain.layout);
        if !layout.bounds.contains(to) {
            return;
        }
        let mut cost = start.cost + start.at.distance(to);
        let mut bridge = None;
        if trip.terrain.stopped_by_water && (start.at.y < 0) != (to.y < 0) {
            let line = to - start.at;
            let x = start.at.x + (i64::from(line.x) * i64::from(-start.at.y) / i64::from(line.y)) as i32;
            let number = layout.bridge_near(x);
            // Its number makes left win a tie.
            cost += trip.toll(number) + number as i32;
            bridge = Some(number as u8);
        }
        self.legs.push(Reverse(Leg { estimate: cost + to.distance(trip.to), to, from, cost, bridge }));
    }
}
