//! What is kept of an edge: its exact input, where its body went, and what broke.

use itertools::Itertools;

use super::SearchSpace;
use crate::checks::{Invariant, Violation};
use crate::frames::{Scene, Track, WorldIndex};
use crate::math::{Vec2, Vec3};
use crate::scenario::{Event, Name};

/// A path may be up to twice this many radii off.
const TOLERANCE_RADII: f64 = 0.125;

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    /// The edge that it goes on from, counted in its own tree.
    pub parent: Option<usize>,
    pub events: Vec<Event>,
    /// The frame that it ends on.
    pub ticks: u32,
    /// The feet of the body that it is about. `None` is a break, as at the edge of a wrapping world.
    pub path: Vec<Option<Vec3>>,
    /// The first of each invariant.
    pub failures: Vec<EdgeFailure>,
}

#[derive(Clone, Debug)]
pub(crate) struct EdgeFailure {
    pub invariant: Name,
    pub tick: u32,
    pub at: Option<Vec3>,
    /// For `restore`, the ticks at which the run was saved.
    pub restores: Vec<u32>,
}

/// Follows one body at a time, and keeps the corners of its way.
#[derive(Default)]
pub(super) struct PathRecorder {
    corners: Vec<Option<Vec3>>,
    /// The body, and where it was last seen.
    last: Option<(i64, Vec3)>,
    /// The last corner, and the unit vector that leads on from it once the body is clear of it.
    leg: (Vec3, Option<Vec3>),
}

impl PathRecorder {
    #[inline]
    pub fn follow(&mut self, world_index: &WorldIndex, track: &Track) {
        let (feet, tolerance) = (track.feet(world_index), TOLERANCE_RADII * track.now.radius);
        let before = feet - track.step.at_height(track.rise);
        let last = match self.last {
            Some((id, last)) if id == track.id && last.distance_squared(before) < tolerance * tolerance => last,
            // A step across the edge of a wrapping world has no line.
            _ if world_index.world.wrap && !world_index.bounds.contains(Vec2::of(before)) => self.start_at(feet),
            _ => self.start_at(before),
        };
        self.last = Some((track.id, feet));
        let strays = |way: Vec3| {
            (feet - self.leg.0).cross(way).length_squared() > tolerance * tolerance || (feet - last).dot(way) < 0.0
        };
        if self.leg.1.is_some_and(strays) {
            self.corners.push(Some(last));
            self.leg = (last, None);
        }
        if self.leg.1.is_none() && feet.distance_squared(self.leg.0) > tolerance * tolerance {
            self.leg.1 = Some((feet - self.leg.0).normalize());
        }
    }

    fn start_at(&mut self, feet: Vec3) -> Vec3 {
        if let Some((_, last)) = self.last {
            self.corners.extend([Some(last), None]);
        }
        self.corners.push(Some(feet));
        self.leg = (feet, None);
        feet
    }

    /// The path of a failing edge is drawn as the failure, so that of a body that had no part in it is dropped.
    pub fn finish(mut self, violations: &[Violation]) -> Vec<Option<Vec3>> {
        let mut culprits = violations.iter().flat_map(|violation| &violation.bodies).peekable();
        if culprits.peek().is_some() && !culprits.any(|id| self.last.is_some_and(|last| last.0 == *id)) {
            return Vec::new();
        }
        self.corners.extend(self.last.map(|(_, last)| Some(last)));
        self.corners
    }
}

impl SearchSpace {
    /// `scene` is the last of the edge, and `events` are those of its whole scenario.
    pub(super) fn edge_failures(
        &self,
        violations: &[Violation],
        (scene, events): (&Scene, &[Event]),
        restores: &[u32],
    ) -> Vec<EdgeFailure> {
        let world_index = &self.config.world_index;
        let failure = |violation: &Violation| {
            // A crash has no place of its own, and most often comes of the last thing that was done.
            let at_last_event = || {
                let action = &events.iter().rfind(|event| event.tick < violation.tick)?.action;
                action
                    .body()
                    .and_then(|name| scene.named(name))
                    .map(|track| track.point(world_index))
                    .or(action.place())
            };
            let at = violation.at.or(violation.site.as_ref().map(|site| site.at)).or_else(at_last_event);
            let restores = violation.restore.map_or(restores.into(), |point| vec![point.save]);
            EdgeFailure {
                invariant: violation.invariant.clone(),
                tick: violation.tick,
                at: at.map(|at| self.axes.to_rig(at)),
                restores: if violation.is(Invariant::Restore) { restores } else { Vec::new() },
            }
        };
        violations.iter().unique_by(|violation| &violation.invariant).map(failure).collect()
    }
}
