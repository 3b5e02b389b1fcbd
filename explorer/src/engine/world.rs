//! What an engine says about itself, once, before any frame.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::area::{Expectation, Region, SpawnArea};
use super::axes::{Axes, Up};
use super::kind::{Kind, yes};
use super::rect::Rect;
use super::shape::{Shape, Solid};
use super::{floor, tiled_map};
use crate::math::{Aabb2, Vec2};
use crate::scenario::{Name, Verb, number};

/// The plan of a side view reaches this many of the widest radius to each side of its line.
const SIDE_VIEW_RADII: f64 = 16.0;

/// The ground, the kinds of body and the events that an engine takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct World {
    /// Findings are filed under it.
    pub name: Name,
    /// The box that every centre stays in.
    pub bounds: Rect,
    /// Needed with bounds of six numbers. With four it makes a side view, and without it the world is seen from above.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub up: Option<Up>,
    /// What stops bodies.
    #[serde(default)]
    pub solids: Vec<Solid>,
    /// The walkable ground, as WKT. All else is solid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub floor: Option<String>,
    /// The parts that bodies should or should not get to, by name.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub regions: IndexMap<Name, Region>,
    /// The length of a tick. The default limits of time, which are for 20 ticks a second, then keep their length in seconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tick_seconds: Option<f64>,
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
    pub spawn_areas: Vec<SpawnArea>,
    /// It takes no spawn nearer than this to a solid, or to the centre of a body.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub spawn_clearance: f64,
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
    /// In a crowd of more mobile bodies than this, crowding is not checked.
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
    /// Its frames come from a table, and do not say what a body means to do.
    #[serde(skip)]
    pub(crate) has_only_positions: bool,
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

fn is_zero(value: &f64) -> bool {
    *value == 0.0
}

fn one() -> u32 {
    1
}

impl Mirror {
    pub(crate) fn vector(self, vector: Vec2) -> Vec2 {
        Vec2::new(if self == Self::Rotate { -vector.x } else { vector.x }, -vector.y)
    }

    pub(crate) fn place(self, bounds: Aabb2, place: Vec2) -> Vec2 {
        let opposite = bounds.low + bounds.high - place;
        Vec2::new(if self == Self::Rotate { opposite.x } else { place.x }, opposite.y)
    }

    /// The same, in a flat world's own axes.
    pub(crate) fn point(self, bounds: Rect, point: crate::Point) -> crate::Point {
        self.place(bounds.xy(), point.xy()).to_point()
    }
}

impl World {
    /// A world with no solids and no kinds yet, that takes `events`.
    pub fn new(name: &str, bounds: impl Into<Rect>, events: &[Verb]) -> Self {
        Self {
            name: name.into(),
            bounds: bounds.into(),
            up: None,
            solids: Vec::new(),
            kinds: IndexMap::new(),
            events: events.into(),
            teams: 1,
            spawn_areas: Vec::new(),
            spawn_clearance: 0.0,
            floor: None,
            regions: IndexMap::new(),
            tick_seconds: None,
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
            has_only_positions: false,
        }
    }

    pub(crate) fn takes(&self, verb: Verb) -> bool {
        self.events.contains(&verb)
    }

    #[inline]
    pub(crate) fn axes(&self) -> Axes {
        match (self.up, self.bounds.is_3d()) {
            (None, _) => Axes::Flat,
            (Some(Up::Z), _) => Axes::ZUp,
            (Some(_), true) => Axes::YUp,
            (Some(up), false) => Axes::Side(if up == Up::Y { 1.0 } else { -1.0 }),
        }
    }

    pub(crate) fn plan_bounds(&self) -> Aabb2 {
        let Aabb2 { low, high } = self.axes().plan_of(self.bounds);
        let widest = self.kinds.values().map(|kind| kind.radius).fold(0.0, f64::max);
        let depth = Vec2::new(0.0, if self.axes().is_side_view() { SIDE_VIEW_RADII * widest } else { 0.0 });
        Aabb2 { low: low - depth, high: high + depth }
    }

    pub(crate) fn regions_that(&self, expect: Expectation) -> impl Iterator<Item = (&Name, Rect)> + Clone {
        self.regions.iter().filter(move |(_, region)| region.expect == expect).map(|(name, region)| (name, region.rect))
    }

    pub(crate) fn least_radius(&self) -> f64 {
        self.kinds.values().map(|kind| kind.radius).fold(f64::INFINITY, f64::min)
    }

    /// Whole numbers for a world that gives only those, or else about a hundredth of a radius.
    pub(crate) fn finest_step(&self) -> f64 {
        let Rect { low, high } = self.bounds;
        let mut parameters =
            self.kinds.values().map(|kind| kind.radius).chain(low.coordinates()).chain(high.coordinates());
        let is_whole =
            parameters.all(|value| value.fract() == 0.0) && self.kinds.values().any(|kind| kind.speed >= 1.0);
        let fine = 10_f64.powi((self.least_radius() / 100.0).log10().floor() as i32);
        self.grain.unwrap_or(if is_whole { 1.0 } else { fine.min(1.0) })
    }

    /// The displacement from one point to another, the short way where edges join.
    #[inline]
    pub(crate) fn between(&self, from: Vec2, to: Vec2) -> Vec2 {
        let line = to - from;
        if !self.wrap {
            return line;
        }
        // Rounding is a call into the C library, and most lines are short.
        let laps = |length: f64, lap: f64| if 2.0 * length.abs() < lap { 0.0 } else { lap * (length / lap).round() };
        let size = self.bounds.xy().size();
        line - Vec2::new(laps(line.x, size.x), laps(line.y, size.y))
    }

    /// Those that are declared for `team`.
    pub(crate) fn spawn_areas_of(&self, team: u32) -> impl Iterator<Item = Rect> {
        self.spawn_areas.iter().filter(move |area| area.team.is_none_or(|own| own == team)).map(|area| area.rect)
    }

    /// Turns its floor and its Tiled maps into plain solids, and validates it. Files are relative to `folder`. One of
    /// triangles stays a file, since it may be far too large for a world line.
    pub(crate) fn complete(&mut self, folder: &Path) -> Result<()> {
        self.validate_axes()?;
        let axes = self.axes();
        for (name, kind) in &mut self.kinds {
            kind.complete(axes).map_err(|error| anyhow!("world.kinds.{name}.{error}"))?;
        }
        for (number, mut solid) in std::mem::take(&mut self.solids).into_iter().enumerate() {
            solid.complete(axes).with_context(|| format!("world.solids[{number}]"))?;
            match &solid.shape {
                Shape::File(file) if axes.is_3d() => {
                    self.solids.push(Solid { shape: Shape::File(folder.join(file)), ..solid })
                }
                Shape::File(file) => {
                    let shapes = tiled_map::solids(&folder.join(file));
                    let shapes = shapes.with_context(|| format!("world.solids[{number}]: {}", file.display()))?;
                    let solids = shapes.into_iter().map(|shape| Solid { shape, holes: Vec::new(), ..solid.clone() });
                    self.solids.extend(solids.filter(Solid::has_outline));
                }
                _ => self.solids.push(solid),
            }
        }
        if let Some(text) = self.floor.take() {
            let solid = floor::solid_around(&text, self.bounds).context("world.floor")?;
            ensure!(solid.has_outline(), "world.floor: one of its rings has no shape");
            self.solids.push(solid);
        }
        self.validate()
    }

    fn validate_axes(&self) -> Result<()> {
        match (self.up, self.bounds.is_3d()) {
            (None | Some(Up::NegativeY), true) => {
                bail!("world.up: with bounds of six numbers it must be \"y\" or \"z\"")
            }
            (Some(Up::Z), false) => bail!("world.up: with bounds of four numbers it must be \"y\" or \"-y\""),
            _ => {}
        }
        for (name, is_set) in [("wrap", self.wrap), ("mirror", self.mirror.is_some()), ("floor", self.floor.is_some())]
        {
            ensure!(!is_set || self.up.is_none(), "world.{name}: it is only for a world that is seen from above");
        }
        let areas =
            self.spawn_areas.iter().enumerate().map(|(number, area)| (format!("spawn_areas[{number}]"), area.rect));
        for (place, rect) in
            self.regions.iter().map(|(name, region)| (format!("regions.{name}"), region.rect)).chain(areas)
        {
            ensure!(rect.is_3d() == self.bounds.is_3d(), "world.{place}: it must have as many numbers as the bounds");
        }
        Ok(())
    }

    /// Refuses parameters that no check could use.
    fn validate(&self) -> Result<()> {
        let is_length = |value: f64| value.is_finite() && value >= 0.0;
        let size = self.bounds.size();
        ensure!(size.is_finite() && size.coordinates().all(|side| side > 0.0), "world.bounds: they enclose no ground");
        ensure!(!self.name.is_empty(), "world.name: it is empty");
        ensure!(!self.kinds.is_empty(), "world.kinds: there are none");
        ensure!(self.teams > 0, "world.teams: there must be at least one");
        for (number, SpawnArea { rect, team }) in self.spawn_areas.iter().enumerate() {
            let meets_bounds = rect.contains(self.bounds.nearest(rect.centre()));
            ensure!(meets_bounds, "world.spawn_areas[{number}]: it lies outside the bounds");
            ensure!(team.is_none_or(|team| team < self.teams), "world.spawn_areas[{number}]: `teams` has no such team");
        }
        ensure!(is_length(self.spawn_clearance), "world.spawn_clearance: it must be 0 or more");
        ensure!(
            self.tick_seconds.is_none_or(|seconds| is_length(seconds) && seconds > 0.0),
            "world.tick_seconds: it must be above 0"
        );
        for (name, &[least, most]) in &self.actions {
            ensure!(is_length(most - least), "world.actions.{name}: the least value must come first");
        }
        ensure!(is_length(self.avoidance), "world.avoidance: it must be 0 or more");
        ensure!(self.tolerance.is_none_or(is_length), "world.tolerance: it must be 0 or more");
        ensure!(self.grain.is_none_or(f64::is_normal) && self.finest_step() > 0.0, "world.grain: it must be above 0");
        Ok(())
    }
}
