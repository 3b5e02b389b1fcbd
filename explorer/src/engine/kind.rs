//! The kinds of body that a world has.

use anyhow::{Result, bail, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    /// Its top speed per tick. Zero makes it fixed.
    #[serde(serialize_with = "number::write")]
    pub speed: f64,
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

/// The shape of a body, about its centre.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum BodyShape {
    /// Its radius.
    Circle(f64),
    /// Its lengths along x and y, at the angle 0.
    Box([f64; 2]),
    /// Its radius and its height. It stands upright, so from above it is a circle.
    Capsule([f64; 2]),
    /// The same.
    Cylinder([f64; 2]),
}

pub(super) fn yes() -> bool {
    true
}

fn ground() -> Name {
    Name::new_inline("ground")
}

impl BodyShape {
    fn least_half_extent(self) -> f64 {
        match self {
            Self::Box([width, height]) => width.min(height) / 2.0,
            Self::Circle(radius) | Self::Capsule([radius, _]) | Self::Cylinder([radius, _]) => radius,
        }
    }

    /// Of a box.
    pub(crate) fn half_extents(self) -> Option<Point> {
        if let Self::Box(lengths) = self { Some(Point::from(lengths) * 0.5) } else { None }
    }
}

impl Kind {
    /// A disc on the layer `ground`.
    pub fn new(radius: f64, speed: f64) -> Self {
        let (acceleration, turn_radius) = (None, None);
        Self { radius, shape: None, speed, acceleration, turn_radius, driven: false, layer: ground(), spawn: true }
    }

    /// A shape on the layer `ground`.
    pub fn with_shape(shape: BodyShape, speed: f64) -> Self {
        Self { shape: Some(shape), ..Self::new(shape.least_half_extent(), speed) }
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
    pub(super) fn complete(&mut self) -> Result<()> {
        let is_positive = |value: f64| value.is_finite() && value > 0.0;
        match self.shape {
            Some(shape) if is_positive(shape.least_half_extent()) => self.radius = shape.least_half_extent(),
            Some(_) => bail!("shape: its lengths must be above 0"),
            None => ensure!(is_positive(self.radius), "radius: it must be above 0, unless there is a `shape`"),
        }
        ensure!(self.speed == 0.0 || is_positive(self.speed), "speed: it must be 0 or more");
        ensure!(self.acceleration.is_none_or(is_positive), "acceleration: it must be above 0");
        ensure!(
            self.turn_radius.is_none_or(|radius| radius == 0.0 || is_positive(radius)),
            "turn_radius: it must be 0 or more"
        );
        Ok(())
    }
}
