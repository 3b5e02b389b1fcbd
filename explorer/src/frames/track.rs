//! One body, in this frame and the last.

use super::collider::Collider;
use super::footing::Footing;
use super::world_index::{KindInfo, LayerId, WorldIndex};
use crate::engine::{Body, Rect, State};
use crate::math::Vec2;
use crate::math::Vec3;
use crate::scenario::Name;
use crate::scenario::Point;
use crate::scenario::name::resolve;

/// A body in one frame, with its kind's parameters filled in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pose {
    pub at: Vec2,
    /// Of its centre.
    pub height: f64,
    pub footing: Footing,
    pub goal: Option<Vec2>,
    pub radius: f64,
    pub speed: f64,
    pub layer: LayerId,
    pub state: State,
    pub mobile_neighbours: u16,
    pub has_fixed_neighbour: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Track {
    pub now: Pose,
    /// The same as `now` for a new body.
    pub was: Pose,
    /// From `was` to `now` in the plan, the length of that, and the change in height.
    pub step: Vec2,
    pub step_length: f64,
    pub rise: f64,
    /// Of its centre at its goal.
    pub goal_height: f64,
    pub angle: f64,
    pub id: i64,
    pub kind: usize,
    pub team: u32,
    /// It is an obstacle to the others: it has no speed, or is driven.
    pub is_fixed: bool,
    pub is_new: bool,
    /// It has been in a `fatal` region, or had fallen out of the world by the frame before.
    pub is_finished: bool,
    pub has_fallen_out: bool,
    /// It is in a crowd that is over the limit.
    pub is_crowded: bool,
    /// The first frame that it was in.
    pub(super) first_tick: u32,
    /// An event of this step acted on it.
    pub has_event: bool,
    /// The unit vector that it was last steered in. Zero if it never was, or was let go.
    pub steered: Vec2,
    /// The length of the pushes that events of this step gave it.
    pub push_length: f64,
    /// The scenario put it or threw it where a player might not get, so where it goes says nothing of the level.
    pub is_displaced: bool,
    pub name: Option<Name>,
    /// Its place and reach when the candidate pairs were listed.
    pub(super) listed_at: Vec2,
    pub(super) listed_reach: f64,
}

/// Why a frame cannot be judged.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BadFrame {
    #[error("{} {} has a position, goal or angle that is not a number", .0.kind, .0.id)]
    NotANumber(Box<Body>),
    /// It names what the world line does not, which is the adapter's mistake and not the engine's.
    #[error("{0}")]
    Undeclared(String),
    #[error("{0}")]
    Malformed(String),
    #[error("{0}")]
    TooLarge(String),
}

impl Pose {
    #[inline]
    pub(super) fn new(body: &Body, kind: &KindInfo, world_index: &WorldIndex) -> Self {
        let at = world_index.axes.to_rig(body.at);
        Self {
            at: Vec2::of(at),
            height: at.z + kind.origin_depth,
            footing: Footing::Ground,
            goal: body.goal.map(|goal| world_index.axes.plan(goal)),
            radius: body.radius.unwrap_or(kind.radius),
            speed: body.speed.unwrap_or(kind.speed),
            layer: body.layer.as_ref().map_or(kind.layer, |layer| world_index.layer(layer)),
            state: body.state_or_default(),
            mobile_neighbours: 0,
            has_fixed_neighbour: false,
        }
    }

    #[inline]
    pub fn centre(&self) -> Vec3 {
        self.at.at_height(self.height)
    }

    #[inline]
    pub fn has_neighbour(&self) -> bool {
        self.mobile_neighbours > 0 || self.has_fixed_neighbour
    }
}

impl Track {
    pub(super) fn new(body: &Body, world_index: &WorldIndex, tick: u32) -> Result<Self, BadFrame> {
        let kinds = &world_index.world.kinds;
        let Some(kind) = kinds.get_index_of(&body.kind) else {
            let kind = resolve("kind", &body.kind, kinds.keys().map(Name::as_str));
            let kind = kind.map_err(|error| BadFrame::Undeclared(format!("body {}: {error}", body.id)))?;
            return Self::new(&Body { kind: kind.into(), ..body.clone() }, world_index, tick);
        };
        if let Some(misfit) = world_index.axes.misfit(body.at) {
            return Err(BadFrame::Undeclared(format!("body {}: its position {misfit}", body.id)));
        }
        let now = Pose::new(body, &world_index.kinds[kind], world_index);
        Ok(Self {
            now,
            was: now,
            step: Vec2::ZERO,
            step_length: 0.0,
            angle: 0.0,
            id: body.id,
            kind,
            team: body.team.unwrap_or(0),
            is_fixed: kinds[kind].is_fixed(),
            is_new: true,
            is_finished: false,
            is_crowded: false,
            first_tick: tick,
            has_event: false,
            steered: Vec2::ZERO,
            push_length: 0.0,
            is_displaced: false,
            has_fallen_out: false,
            rise: 0.0,
            goal_height: 0.0,
            name: body.name.clone(),
            listed_at: Vec2::ZERO,
            listed_reach: 0.0,
        })
    }

    /// An engine may use an id again, for a body with another name.
    #[inline]
    pub(super) fn has_name_of(&self, body: &Body) -> bool {
        self.name.as_ref().zip(body.name.as_ref()).is_none_or(|(own, other)| own == other)
    }

    /// How a message names it.
    pub fn label(&self, world_index: &WorldIndex) -> String {
        let kind = &world_index.kinds[self.kind].name;
        self.name.as_ref().map_or_else(|| format!("{kind} #{}", self.id), |name| format!("{kind} `{name}`"))
    }

    #[inline]
    pub fn was_forced(&self) -> bool {
        self.was.state == State::Forced || self.now.state == State::Forced
    }

    /// Its shape, were it at `at` in the plan.
    #[inline]
    pub fn collider(&self, world_index: &WorldIndex, at: Vec2) -> Collider {
        let kind = &world_index.kinds[self.kind];
        let (rotation, half) = (world_index.axes.rotation(self.angle), kind.half * (self.now.radius / kind.radius));
        Collider { centre: at.at_height(self.now.height), rotation, half, form: kind.form }
    }

    #[inline]
    pub fn feet(&self, world_index: &WorldIndex) -> Vec3 {
        self.now.at.at_height(self.now.height - world_index.kinds[self.kind].profile.height / 2.0)
    }

    /// The position that its engine would give, were its centre at `centre`.
    pub fn point_at(&self, world_index: &WorldIndex, centre: Vec3) -> Point {
        world_index.axes.to_engine(centre - Vec3::Z * world_index.kinds[self.kind].origin_depth)
    }

    pub fn point(&self, world_index: &WorldIndex) -> Point {
        self.point_at(world_index, self.now.centre())
    }

    /// Whether its centre is in `region`, or fell or rose through it in this step.
    pub fn has_met(&self, world_index: &WorldIndex, region: Rect) -> bool {
        let (axes, [was, now]) = (world_index.axes, [self.was.height, self.now.height]);
        let height = axes.to_rig(region.centre()).z.clamp(was.min(now), was.max(now));
        region.contains(axes.to_engine(self.now.at.at_height(height)))
    }

    pub(super) fn is_in_spawn_area(&self, world_index: &WorldIndex) -> bool {
        let slack = self.now.radius + self.now.speed + world_index.kinds[self.kind].profile.height;
        world_index.world.spawn_areas_of(self.team).any(|area| area.grown(slack).contains(self.point(world_index)))
    }
}
