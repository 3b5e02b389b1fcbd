//! One body, in this frame and the last.

use super::collider::Collider;
use super::world_index::{KindInfo, LayerId, WorldIndex};
use crate::engine::{Body, State};
use crate::scenario::name::resolve;
use crate::scenario::{Name, Point};

/// A body in one frame, with its kind's parameters filled in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pose {
    pub at: Point,
    pub goal: Option<Point>,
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
    /// From `was` to `now`, and the length of that.
    pub step: Point,
    pub step_length: f64,
    pub angle: f64,
    pub id: i64,
    pub kind: usize,
    pub team: u32,
    /// It is an obstacle to the others: it has no speed, or is driven.
    pub is_fixed: bool,
    pub is_new: bool,
    /// It has been in a `fatal` region.
    pub is_finished: bool,
    /// It is in a crowd that is over the limit.
    pub is_crowded: bool,
    /// The first frame that it was in.
    pub(super) first_tick: u32,
    /// An event of this step acted on it.
    pub has_event: bool,
    /// The unit vector that it was last steered in. Zero if it never was, or was let go.
    pub steered: Point,
    /// The length of the pushes that events of this step gave it.
    pub push_length: f64,
    /// An event spawned it.
    pub was_spawned: bool,
    pub name: Option<Name>,
    /// Its place and reach when the candidate pairs were listed.
    pub(super) listed_at: Point,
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
        Self {
            at: body.at,
            goal: body.goal,
            radius: body.radius.unwrap_or(kind.radius),
            speed: body.speed.unwrap_or(kind.speed),
            layer: body.layer.as_ref().map_or(kind.layer, |layer| world_index.layer(layer)),
            state: body.state_or_default(),
            mobile_neighbours: 0,
            has_fixed_neighbour: false,
        }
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
        let now = Pose::new(body, &world_index.kinds[kind], world_index);
        Ok(Self {
            now,
            was: now,
            step: Point::ZERO,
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
            steered: Point::ZERO,
            push_length: 0.0,
            was_spawned: false,
            name: body.name.clone(),
            listed_at: Point::ZERO,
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

    /// Its shape, were its centre at `at`.
    #[inline]
    pub fn collider(&self, world_index: &WorldIndex, at: Point) -> Collider {
        let (kind, radius) = (&world_index.kinds[self.kind], self.now.radius);
        let half_extents = kind.half_extents.map(|half| half * (radius / kind.radius));
        Collider { at, angle: self.angle, radius, half_extents }
    }
}
