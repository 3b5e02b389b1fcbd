//! The part of the world in which a failure happens.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checks::Site;
use crate::engine::Rect;
use crate::scenario::Point;

/// Where a failure happens: wherever one of these fields says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Place {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub anywhere: bool,
    /// Within this distance of any solid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub near_solids: Option<f64>,
    /// Within this distance of any edge of the world.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub near_edges: Option<f64>,
    /// In these boxes, just outside which it was seen to pass.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub areas: Vec<Rect>,
    /// Where it has been seen, if moving it showed no area. It is taken to reach as far again on every side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seen: Option<Rect>,
    /// It could be moved, and whether it then failed followed no pattern.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub scattered: bool,
    /// It is in a level, and belongs to its areas.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
    /// The world's.
    pub bounds: Rect,
    /// The radius of the body at fault. A place is known no better than that.
    pub slack: f64,
}

fn larger(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    a.into_iter().chain(b).reduce(f64::max)
}

fn hull(a: Rect, b: Rect) -> Rect {
    a.union(b)
}

impl Place {
    pub fn contains(&self, site: &Site) -> bool {
        let is_near = |within: Option<f64>, distance: Option<f64>| {
            within.zip(distance).is_some_and(|(within, distance)| distance <= within + self.slack)
        };
        let around = |seen: Rect| Rect::new(seen.low - seen.size(), seen.high + seen.size());
        self.anywhere
            || is_near(self.near_solids, site.to_solid)
            || is_near(self.near_edges, site.to_edge)
            || self.areas.iter().any(|area| area.grown(self.slack).contains(site.at))
            || self.seen.is_some_and(|seen| around(seen).contains(site.at))
    }

    /// Whether it is known where the failure does not happen.
    pub fn is_confined(&self) -> bool {
        !self.anywhere && self.seen.is_none()
    }

    /// Whether both may be the place of one bug.
    pub fn meets(&self, other: &Self) -> bool {
        let slack = self.slack + other.slack;
        let overlap = |(a, b): (&Rect, &Rect)| a.grown(slack).contains(b.nearest(a.centre()));
        !self.is_confined()
            || !other.is_confined()
            || self.near_solids.and(other.near_solids).is_some()
            || self.near_edges.and(other.near_edges).is_some()
            || self.areas.iter().cartesian_product(&other.areas).any(overlap)
    }

    pub fn join(&mut self, other: &Self) {
        self.bounds = hull(self.bounds, other.bounds);
        self.slack = self.slack.max(other.slack);
        if self.anywhere || other.anywhere {
            *self = Self { anywhere: true, bounds: self.bounds, slack: self.slack, ..Self::default() };
            return;
        }
        self.scattered |= other.scattered;
        self.pinned &= other.pinned;
        self.near_solids = larger(self.near_solids, other.near_solids);
        self.near_edges = larger(self.near_edges, other.near_edges);
        self.seen = self.seen.into_iter().chain(other.seen).reduce(hull);
        if let Some(seen) = self.seen {
            self.seen = Some(self.areas.drain(..).chain(other.areas.iter().copied()).fold(seen, hull));
            return;
        }
        let key =
            |area: &Rect| [area.low, area.high].map(|Point { x, y, z, .. }| [x, y, z].map(ordered_float::OrderedFloat));
        let all: Vec<_> = self.areas.iter().chain(&other.areas).copied().sorted_by_key(key).dedup().collect();
        let is_inside_another = |area: &Rect| {
            all.iter().any(|other| other != area && other.contains(area.low) && other.contains(area.high))
        };
        self.areas = all.iter().filter(|area| !is_inside_another(area)).copied().collect();
    }
}
