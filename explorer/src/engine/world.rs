//! What an engine says about itself, once, before any frame.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shape::{Rect, Shape};
use crate::scenario::{Name, Point, Verb, number};

/// The ground, the kinds of body and the events that an engine takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct World {
    /// Findings are filed under it.
    pub name: Name,
    /// The box that every centre stays in.
    pub bounds: Rect,
    /// What stops bodies.
    #[serde(default)]
    pub solids: Vec<Solid>,
    /// Every kind that a frame may hold.
    pub kinds: IndexMap<Name, Kind>,
    /// The verbs that the engine takes.
    #[serde(default)]
    pub events: Vec<Verb>,
    /// How many teams there are.
    #[serde(default = "one", deserialize_with = "number::whole")]
    pub teams: u32,
    /// Where bodies may be spawned. Empty means anywhere in the bounds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spawn_areas: Vec<Rect>,
    /// The last tick on which it takes spawns.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "number::optional_whole")]
    pub spawn_until: Option<u32>,
    /// It promises to move a spawn out of a solid.
    #[serde(default)]
    pub relocates: bool,
    /// The least and greatest value of each of its own actions.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub actions: IndexMap<Name, [f64; 2]>,
    /// Opposite edges join, and distances go the short way.
    #[serde(default)]
    pub wrap: bool,
    /// If false, a goal counts as reachable only in a straight line, and `detour` is off.
    #[serde(default = "yes")]
    pub pathfinding: bool,
    /// Bodies of a layer react to each other from this far.
    #[serde(default, serialize_with = "number::write")]
    pub avoidance: f64,
    /// With more mobile bodies than this, the crowding checks are not judged.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "number::optional_whole")]
    pub crowd_limit: Option<usize>,
    /// The symmetry that it promises, with teams 0 and 1 swapped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mirror: Option<Mirror>,
    /// Rounding slack. The default is 1% of the least radius.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<f64>,
    /// The finest step of the coordinates that it is sent. The default suits the other parameters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grain: Option<f64>,
    /// Invariants that are off, or that have other limits.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub checks: Checks,
    /// The ways in which it can run a scenario that should change nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variants: Vec<Variant>,
    /// A request may go on from the last frame of the one before.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) resumes: bool,
    /// A request may save its last state, and start from a saved one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) snapshots: bool,
    /// A request may ask for frames that hold only what changed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) deltas: bool,
}

/// A way to run a scenario that should change no frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Variant {
    /// Go on from a snapshot before every step.
    Restore,
    /// Store the bodies in another order before every step.
    Order,
}

/// Changes to the invariants, by name.
pub type Checks = BTreeMap<Name, Check>;

/// A change to one invariant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected true, false, or numbers by name such as {\"ticks\": 200}")]
pub enum Check {
    /// Whether it is judged.
    On(bool),
    /// It is judged, with these limits.
    Limits(BTreeMap<Name, f64>),
}

/// A symmetry about the centre of the bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mirror {
    /// Negates y.
    FlipY,
    /// Half a turn.
    Rotate,
}

/// Something that stops the centres of bodies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Solid {
    /// Its outline.
    #[serde(flatten)]
    pub shape: Shape,
    /// The layers that it stops. `None` is all of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocks: Option<Vec<Name>>,
}

/// A kind of body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Kind {
    /// Of its disc.
    #[serde(serialize_with = "number::write")]
    pub radius: f64,
    /// Its top speed per tick. Zero makes it fixed.
    #[serde(serialize_with = "number::write")]
    pub speed: f64,
    /// Bodies touch only those of their own layer.
    #[serde(default = "ground")]
    pub layer: Name,
    /// Whether a scenario may spawn it.
    #[serde(default = "yes", skip_serializing_if = "Clone::clone")]
    pub spawn: bool,
}

fn one() -> u32 {
    1
}

fn yes() -> bool {
    true
}

fn ground() -> Name {
    Name::new_inline("ground")
}

impl Kind {
    /// A kind on the layer `ground`.
    pub fn new(radius: f64, speed: f64) -> Self {
        Self { radius, speed, layer: ground(), spawn: true }
    }

    pub(crate) fn is_fixed(&self) -> bool {
        self.speed == 0.0
    }
}

impl From<Shape> for Solid {
    /// A solid that stops every layer.
    fn from(shape: Shape) -> Self {
        Self { shape, blocks: None }
    }
}

impl Mirror {
    pub(crate) fn vector(self, vector: Point) -> Point {
        Point::new(if self == Self::Rotate { -vector.x } else { vector.x }, -vector.y)
    }

    pub(crate) fn place(self, bounds: Rect, place: Point) -> Point {
        let opposite = bounds.low + bounds.high - place;
        Point::new(if self == Self::Rotate { opposite.x } else { place.x }, opposite.y)
    }
}

impl World {
    /// A world with no solids and no kinds yet, that takes `events`.
    pub fn new(name: &str, bounds: impl Into<Rect>, events: &[Verb]) -> Self {
        Self {
            name: name.into(),
            bounds: bounds.into(),
            solids: Vec::new(),
            kinds: IndexMap::new(),
            events: events.into(),
            teams: 1,
            spawn_areas: Vec::new(),
            spawn_until: None,
            relocates: false,
            actions: IndexMap::new(),
            wrap: false,
            pathfinding: true,
            avoidance: 0.0,
            crowd_limit: None,
            mirror: None,
            tolerance: None,
            grain: None,
            checks: Checks::new(),
            variants: Vec::new(),
            resumes: false,
            snapshots: false,
            deltas: false,
        }
    }

    pub(crate) fn takes(&self, verb: Verb) -> bool {
        self.events.contains(&verb)
    }

    pub(crate) fn least_radius(&self) -> f64 {
        self.kinds.values().map(|kind| kind.radius).fold(f64::INFINITY, f64::min)
    }

    /// Whole numbers for a world that gives only those, or else about a hundredth of a radius.
    pub(crate) fn finest_step(&self) -> f64 {
        let Rect { low, high } = self.bounds;
        let mut parameters = self.kinds.values().map(|kind| kind.radius).chain([low.x, low.y, high.x, high.y]);
        let is_whole =
            parameters.all(|value| value.fract() == 0.0) && self.kinds.values().any(|kind| kind.speed >= 1.0);
        let fine = 10_f64.powi((self.least_radius() / 100.0).log10().floor() as i32);
        self.grain.unwrap_or(if is_whole { 1.0 } else { fine.min(1.0) })
    }

    /// The displacement from one point to another, the short way where edges join.
    #[inline]
    pub(crate) fn between(&self, from: Point, to: Point) -> Point {
        let line = to - from;
        if !self.wrap {
            return line;
        }
        // Rounding is a call into the C library, and most lines are short.
        let laps = |length: f64, lap: f64| if 2.0 * length.abs() < lap { 0.0 } else { lap * (length / lap).round() };
        line - Point::new(laps(line.x, self.bounds.size().x), laps(line.y, self.bounds.size().y))
    }

    /// Refuses parameters that no check could use.
    pub(crate) fn validate(&self) -> Result<()> {
        let is_length = |value: f64| value.is_finite() && value >= 0.0;
        let size = self.bounds.size();
        ensure!(size.is_finite() && size.x > 0.0 && size.y > 0.0, "world.bounds: they enclose no ground");
        ensure!(!self.name.is_empty(), "world.name: it is empty");
        ensure!(!self.kinds.is_empty(), "world.kinds: there are none");
        ensure!(self.teams > 0, "world.teams: there must be at least one");
        for (name, kind) in &self.kinds {
            ensure!(is_length(kind.radius) && kind.radius > 0.0, "world.kinds.{name}.radius: it must be above 0");
            ensure!(is_length(kind.speed), "world.kinds.{name}.speed: it must be 0 or more");
        }
        for (number, solid) in self.solids.iter().enumerate() {
            let (corners, radius) = solid.shape.outline();
            let has_extent = corners.len() > 1 || !corners.is_empty() && radius > 0.0;
            let is_finite = is_length(radius) && corners.iter().all(|corner| corner.is_finite());
            ensure!(has_extent && is_finite, "world.solids[{number}]: it has no shape");
        }
        for (number, area) in self.spawn_areas.iter().enumerate() {
            let meets_bounds = area.contains(self.bounds.nearest(area.centre()));
            ensure!(meets_bounds, "world.spawn_areas[{number}]: it lies outside the bounds");
        }
        for (name, &[least, most]) in &self.actions {
            ensure!(is_length(most - least), "world.actions.{name}: the least value must come first");
        }
        ensure!(is_length(self.avoidance), "world.avoidance: it must be 0 or more");
        ensure!(self.tolerance.is_none_or(is_length), "world.tolerance: it must be 0 or more");
        ensure!(self.grain.is_none_or(f64::is_normal) && self.finest_step() > 0.0, "world.grain: it must be above 0");
        Ok(())
    }
}
