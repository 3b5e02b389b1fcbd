//! The kinds of body that a world has.

use anyhow::{Result, bail, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::axes::Axes;
use crate::math::Vec3;
use crate::scenario::{Name, Point, number};

/// A kind of body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Kind {
    /// Of a disc that solids stop by its centre. With a `shape`, it is that shape's least half-extent.
    #[serde(default, serialize_with = "number::write")]
    pub radius: f64,
    /// What solids stop at its surface.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shape: Option<BodyShape>,
    /// The point of it that `at` gives, in a world with `up`.
    #[serde(default, skip_serializing_if = "Origin::is_centre")]
    pub origin: Origin,
    /// Its top speed per tick, across the ground. Zero makes it fixed.
    #[serde(serialize_with = "number::write")]
    pub speed: f64,
    /// Its top speed per tick, up or down.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fall_speed: Option<f64>,
    /// How high it jumps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub jump: Option<f64>,
    /// The height of the ledge that it walks up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<f64>,
    /// The steepest ground that it climbs, in degrees. The default is 45.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slope: Option<f64>,
    /// The least by which its speed changes in a tick as it starts or stops. Without it, it stops at once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub acceleration: Option<f64>,
    /// It cannot turn more tightly.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn_radius: Option<f64>,
    /// The game moves it and nothing stops it, as with a door. To other bodies it is a solid.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub driven: bool,
    /// Bodies touch only those of their own layer.
    #[serde(default = "ground")]
    pub layer: Name,
    /// Whether a scenario may spawn it.
    #[serde(default = "yes", skip_serializing_if = "Clone::clone")]
    pub spawn: bool,
}

/// The point of a body that its position gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Origin {
    /// The middle of its shape.
    #[default]
    #[serde(alias = "center", alias = "Centre", alias = "Center", alias = "CENTRE", alias = "CENTER")]
    Centre,
    /// The middle of its underside.
    #[serde(alias = "Feet", alias = "FEET")]
    Feet,
}

/// The shape of a body, about its centre.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "ShapeFields", into = "ShapeFields")]
#[non_exhaustive]
pub enum BodyShape {
    /// Its radius. In a 3D world it is a ball.
    Circle(f64),
    /// Its lengths along x and y, at the angle 0.
    Box([f64; 2]),
    /// The same along x, y and z, in a 3D world. In JSON it too is a `box`.
    Cuboid([f64; 3]),
    /// Its radius and its whole height. It stands upright, so from above it is a circle.
    Capsule([f64; 2]),
    /// The same.
    Cylinder([f64; 2]),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ShapeFields {
    /// Its radius.
    #[serde(alias = "sphere")]
    Circle(f64),
    /// Its lengths along the axes, at the angle 0.
    Box(Point),
    /// Its radius and its whole height. It stands upright.
    Capsule([f64; 2]),
    /// The same.
    Cylinder([f64; 2]),
}

impl From<ShapeFields> for BodyShape {
    fn from(fields: ShapeFields) -> Self {
        match fields {
            ShapeFields::Circle(radius) => Self::Circle(radius),
            ShapeFields::Box(lengths) if lengths.is_3d() => Self::Cuboid(lengths.into()),
            ShapeFields::Box(lengths) => Self::Box(lengths.into()),
            ShapeFields::Capsule(lengths) => Self::Capsule(lengths),
            ShapeFields::Cylinder(lengths) => Self::Cylinder(lengths),
        }
    }
}

impl From<BodyShape> for ShapeFields {
    fn from(shape: BodyShape) -> Self {
        match shape {
            BodyShape::Circle(radius) => Self::Circle(radius),
            BodyShape::Box(lengths) => Self::Box(lengths.into()),
            BodyShape::Cuboid(lengths) => Self::Box(lengths.into()),
            BodyShape::Capsule(lengths) => Self::Capsule(lengths),
            BodyShape::Cylinder(lengths) => Self::Cylinder(lengths),
        }
    }
}

impl Origin {
    fn is_centre(&self) -> bool {
        *self == Self::Centre
    }
}

pub(super) fn yes() -> bool {
    true
}

fn ground() -> Name {
    Name::new_inline("ground")
}

impl BodyShape {
    /// In the rig's axes. A box is made long in the axis that its world lacks, so that nothing passes it that way.
    pub(crate) fn half_extents(self, axes: Axes) -> Vec3 {
        match self {
            Self::Circle(radius) => Vec3::splat(radius),
            Self::Box([x, y]) if axes.is_side_view() => Vec3::new(x, x.max(y), y) / 2.0,
            Self::Box([x, y]) => Vec3::new(x, y, 2.0 * x.hypot(y)) / 2.0,
            Self::Cuboid(lengths) => axes.to_rig(lengths.into()) / 2.0,
            Self::Capsule([radius, _]) | Self::Cylinder([radius, _]) if !axes.has_height() => Vec3::splat(radius),
            Self::Capsule([radius, height]) => Vec3::new(radius, radius, radius.max(height / 2.0)),
            Self::Cylinder([radius, height]) => Vec3::new(radius, radius, height / 2.0),
        }
    }
}

impl Kind {
    /// A disc on the layer `ground`.
    pub fn new(radius: f64, speed: f64) -> Self {
        Self {
            radius,
            shape: None,
            origin: Origin::Centre,
            speed,
            fall_speed: None,
            jump: None,
            step: None,
            slope: None,
            acceleration: None,
            turn_radius: None,
            driven: false,
            layer: ground(),
            spawn: true,
        }
    }

    /// A shape on the layer `ground`.
    pub fn with_shape(shape: BodyShape, speed: f64) -> Self {
        Self { shape: Some(shape), ..Self::new(shape.half_extents(Axes::Flat).min_element(), speed) }
    }

    /// Whether it says how it meets the ground, as one that flies would not.
    pub(crate) fn walks(&self) -> bool {
        self.jump.or(self.step).or(self.slope).is_some() || self.origin == Origin::Feet
    }

    /// Whether it is an obstacle to the others, and not one that they can move.
    pub(crate) fn is_fixed(&self) -> bool {
        self.speed == 0.0 || self.driven
    }

    /// The most that turning about adds to a walk, since it must brake or go round a circle first.
    pub(crate) fn turning_distance(&self) -> f64 {
        let braking = self.acceleration.map_or(0.0, |acceleration| self.speed * self.speed / acceleration);
        braking + std::f64::consts::TAU * self.turn_radius.unwrap_or(0.0)
    }

    /// Fills in its radius, and refuses parameters that no check could use. An error begins with the field's name.
    pub(super) fn complete(&mut self, axes: Axes) -> Result<()> {
        let is_positive = |value: f64| value.is_finite() && value > 0.0;
        match self.shape.map(|shape| (shape, shape.half_extents(axes))) {
            Some((BodyShape::Box(_), _)) if axes.is_3d() => bail!("shape: in a 3D world a box has three lengths"),
            Some((BodyShape::Cuboid(_), _)) if !axes.is_3d() => bail!("shape: in this world a box has two lengths"),
            Some((_, half)) if half.to_array().into_iter().all(is_positive) => self.radius = half.min_element(),
            Some(_) => bail!("shape: its lengths must be above 0"),
            None => ensure!(is_positive(self.radius), "radius: it must be above 0, unless there is a `shape`"),
        }
        for (name, length) in [("fall_speed", self.fall_speed), ("jump", self.jump), ("step", self.step)] {
            ensure!(length.is_none_or(|length| length == 0.0 || is_positive(length)), "{name}: it must be 0 or more");
        }
        ensure!(self.slope.is_none_or(|slope| (0.0..=90.0).contains(&slope)), "slope: it must be 0 to 90 degrees");
        ensure!(self.speed == 0.0 || is_positive(self.speed), "speed: it must be 0 or more");
        ensure!(self.acceleration.is_none_or(is_positive), "acceleration: it must be above 0");
        ensure!(
            self.turn_radius.is_none_or(|radius| radius == 0.0 || is_positive(radius)),
            "turn_radius: it must be 0 or more"
        );
        Ok(())
    }
}
