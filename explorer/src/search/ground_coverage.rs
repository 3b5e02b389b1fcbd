//! How much of a level's ground was reached, storey by storey.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SearchSpace;
use super::coverage::mark_once;
use crate::engine::Axes;
use crate::frames::{Footing, Ground, NodeId, Scene, Track};
use crate::math::snap;
use crate::scenario::Point;

const MAX_BANDS: f64 = 6.0;
/// A band of heights with less than this share of the ground, such as a ramp, joins the storey below.
const MIN_STOREY_SHARE: f64 = 0.02;

/// The nodes that a body has stood on or next to. Every job marks them, and none reads them.
pub(crate) struct GroundMarks {
    pub kind: usize,
    marks: OnceLock<Vec<AtomicU32>>,
}

/// The ground that a search reached.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct GroundCoverage {
    /// Of the ground that the level seems to allow, from the lowest.
    pub storeys: Vec<Storey>,
    /// The area that was reached though the level seems not to allow it, and a place in it.
    pub unexpected_area: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unexpected_at: Option<Point>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Storey {
    /// Of its lowest and its highest ground, along the engine's own axis.
    pub heights: [f64; 2],
    /// In a side view these are lengths.
    pub area: f64,
    pub reached: f64,
}

impl GroundCoverage {
    pub fn reached_share(&self) -> f64 {
        let [reached, area] =
            self.storeys.iter().fold([0.0; 2], |[reached, area], own| [reached + own.reached, area + own.area]);
        reached / f64::max(area, f64::MIN_POSITIVE)
    }
}

impl GroundMarks {
    /// A flat world with no player has only its plain map.
    pub fn new(space: &SearchSpace) -> Option<Self> {
        let first_mobile =
            || space.world().kinds.values().position(|kind| !kind.is_fixed()).filter(|_| space.axes.has_height());
        Some(Self {
            kind: space.player.as_ref().map(|player| player.kind).or_else(first_mobile)?,
            marks: OnceLock::new(),
        })
    }

    pub(super) fn marks(&self, ground: &Ground) -> &[AtomicU32] {
        self.marks.get_or_init(|| (0..ground.node_count()).map(|_| AtomicU32::new(0)).collect())
    }

    pub fn mark(&self, ground: &Ground, node: NodeId, stamp: u32) {
        let marks = self.marks(ground);
        for node in ground.neighbours(node).chain([node]) {
            mark_once(&marks[node as usize], stamp);
        }
    }

    pub fn mark_bodies(&self, space: &SearchSpace, scene: &Scene) {
        let world_index = &space.config.world_index;
        let (ground, walkable) =
            (world_index.ground(self.kind), world_index.walkable(self.kind, world_index.kinds[self.kind].layer));
        let counts = |track: &&Track| {
            let has_moved = track.step_length > 0.0 || track.is_new;
            has_moved
                && !track.is_fixed
                && track.now.footing == Footing::Ground
                && !(track.is_displaced && space.player.is_some())
        };
        for node in
            scene.tracks.iter().filter(counts).filter_map(|track| ground.locate(&walkable, track.feet(world_index)))
        {
            self.mark(ground, node, space.coverage.stamp());
        }
    }
}

impl SearchSpace {
    /// Samples the level now, which may take seconds, so that no job has to.
    pub fn survey(&self) {
        if let Some(marks) = &self.ground_marks {
            marks.marks(self.config.world_index.ground(marks.kind));
        }
        if let Some(player) = &self.player {
            player.reachable(self);
        }
    }

    pub fn ground_coverage(&self) -> Option<GroundCoverage> {
        let (own, world_index) = (self.ground_marks.as_ref()?, &self.config.world_index);
        let (ground, reachable) =
            (world_index.ground(own.kind), self.player.as_ref().map(|player| player.reachable(self)));
        let (marks, area) = (own.marks(ground), ground.side * if self.axes.is_side_view() { 1.0 } else { ground.side });
        let (is_allowed, mut coverage) =
            (|node| reachable.is_none_or(|all| all[ground.component(node)]), GroundCoverage::default());
        let nodes = 0..ground.node_count() as NodeId;
        let heights = nodes.clone().filter(|&node| is_allowed(node)).map(|node| ground.feet(node).z);
        let (bottom, top) = heights.minmax().into_option()?;
        let band = world_index.kinds[own.kind].profile.height.max((top - bottom) / MAX_BANDS).max(f64::MIN_POSITIVE);
        let mut bands = vec![Storey { heights: [top, bottom], area: 0.0, reached: 0.0 }; MAX_BANDS as usize];
        for (node, mark) in nodes.zip(marks) {
            let (feet, reached) = (ground.feet(node), if mark.load(Relaxed) > 0 { area } else { 0.0 });
            if is_allowed(node) {
                bands[(((feet.z - bottom) / band) as usize).min(MAX_BANDS as usize - 1)].add(Storey {
                    heights: [feet.z; 2],
                    area,
                    reached,
                });
            } else if reached > 0.0 {
                coverage.unexpected_area += reached;
                coverage.unexpected_at.get_or_insert(self.axes.to_engine(feet).snapped(self.grain));
            }
        }
        let least = MIN_STOREY_SHARE * bands.iter().map(|band| band.area).sum::<f64>();
        for band in bands.into_iter().filter(|band| band.area > 0.0) {
            match coverage.storeys.last_mut() {
                Some(below) if band.area < least || below.area < least => below.add(band),
                _ => coverage.storeys.push(band),
            }
        }
        let sign = if let Axes::Side(sign) = self.axes { sign } else { 1.0 };
        for storey in &mut coverage.storeys {
            storey.heights = storey.heights.map(|height| snap(sign * height, self.grain));
        }
        Some(coverage)
    }
}

impl Storey {
    fn add(&mut self, more: Self) {
        self.heights = [self.heights[0].min(more.heights[0]), self.heights[1].max(more.heights[1])];
        self.area += more.area;
        self.reached += more.reached;
    }
}
