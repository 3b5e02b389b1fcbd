//! What an engine shows after each tick.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::scenario::number::{self, Number};
use crate::scenario::{Action, Event, Name, Point};

/// The world after one tick.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Frame {
    /// Frame 0 is the world before any event.
    pub tick: u32,
    /// In any order.
    pub bodies: Vec<Body>,
    /// The engine's own invariants. Each is broken when negative.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "write_margins")]
    #[schemars(default, with = "IndexMap<Name, f64>")]
    pub margins: Vec<(Name, f64)>,
    /// What went wrong, for each margin that is broken.
    #[serde(skip_serializing_if = "Details::is_empty")]
    #[schemars(default)]
    pub(crate) details: Details,
    /// The places in the scenario's list of the events that this step turned down.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub refused: Vec<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub(crate) events: Vec<Applied>,
}

pub(crate) type Details = BTreeMap<Name, Detail>;

/// Who broke one of the engine's own invariants, where, and how.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Detail {
    /// Their ids, the one most at fault first.
    pub bodies: Vec<i64>,
    /// By default, where the first of them is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Point>,
    /// One sentence.
    pub message: String,
}

/// An event of the step that made a frame. A recording may list events that no scenario could.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum Applied {
    Known(Event),
    Other(serde_json::Value),
}

/// A body in a frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "a body")]
#[non_exhaustive]
pub struct Body {
    /// The same in every frame.
    #[serde(deserialize_with = "number::whole")]
    pub id: i64,
    /// What events call it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Name>,
    /// One of the world's kinds.
    pub kind: Name,
    /// Counted from 0.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "number::optional_whole")]
    pub team: Option<u32>,
    /// Its centre, unless its kind has another `origin`.
    pub at: Point,
    /// In radians: from +x toward +y, or in a 3D world about `up` by the right hand.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "number::write_optional")]
    pub angle: Option<f64>,
    /// Its hit points.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "number::write_optional")]
    pub hp: Option<f64>,
    /// By default `Moving` with a goal and `Holding` without.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<State>,
    /// The point that it is finally heading for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goal: Option<Point>,
    /// Where it differs from its kind's.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "number::write_optional")]
    pub radius: Option<f64>,
    /// Where it differs from its kind's.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "number::write_optional")]
    pub speed: Option<f64>,
    /// Where it differs from its kind's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layer: Option<Name>,
    /// Anything. It is kept in traces and shown in the viewer, and no check reads it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub debug: Option<Box<serde_json::Value>>,
}

/// What a body did in the tick that just ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum State {
    /// It was trying to move.
    #[serde(alias = "Moving", alias = "MOVING")]
    Moving,
    /// It stood by choice: attacking, arrived or idle.
    #[serde(alias = "Holding", alias = "HOLDING")]
    Holding,
    /// A knockback or dash carried it.
    #[serde(alias = "Forced", alias = "FORCED")]
    Forced,
    /// It passes through bodies, but not solids.
    #[serde(alias = "Ghost", alias = "GHOST")]
    Ghost,
}

impl Frame {
    /// Gives the margin of one of the engine's own invariants, which is broken when negative.
    #[inline]
    pub fn margin(&mut self, invariant: &'static str, margin: f64) {
        self.margins.push((Name::new_static(invariant), margin));
    }

    /// Says what went wrong with a margin that is broken, and lends the detail back so that its place can be set.
    pub fn detail(&mut self, invariant: &'static str, bodies: &[i64], message: impl Into<String>) -> &mut Detail {
        let detail = self.details.entry(Name::new_static(invariant)).or_default();
        *detail = Detail { bodies: bodies.into(), at: None, message: message.into() };
        detail
    }

    /// Adds a body, and lends it back so that its optional fields can be set.
    #[inline]
    pub fn body(&mut self, id: i64, kind: impl Into<Name>, at: impl Into<Point>) -> &mut Body {
        let index = self.bodies.len();
        self.bodies.push(Body {
            id,
            name: None,
            kind: kind.into(),
            team: None,
            at: at.into(),
            hp: None,
            state: None,
            goal: None,
            radius: None,
            speed: None,
            layer: None,
            angle: None,
            debug: None,
        });
        &mut self.bodies[index]
    }

    /// Of the bodies that have one.
    pub(crate) fn names(&self) -> Vec<Name> {
        self.bodies.iter().filter_map(|body| body.name.clone()).collect()
    }

    #[inline]
    pub(crate) fn set_events(&mut self, events: &[Event]) {
        self.events.clear();
        self.events.extend(events.iter().cloned().map(Applied::Known));
    }
}

impl Body {
    #[inline]
    pub(super) fn differs_only_in_points(&self, other: &Self) -> bool {
        let Self { id, name, kind, team, at: _, hp, state, goal, radius, speed, layer, angle, debug } = self;
        (id, team, hp, state, goal.is_some()) == (&other.id, &other.team, &other.hp, &other.state, other.goal.is_some())
            && (name, kind, radius, speed, layer)
                == (&other.name, &other.kind, &other.radius, &other.speed, &other.layer)
            && (angle, debug) == (&other.angle, &other.debug)
    }

    #[inline]
    pub(crate) fn state_or_default(&self) -> State {
        self.state.unwrap_or(if self.goal.is_some() { State::Moving } else { State::Holding })
    }
}

impl Applied {
    /// The name of the body that it acted on.
    pub fn body(&self) -> Option<&str> {
        match self {
            Self::Known(event) => event.action.body().map(Name::as_str),
            Self::Other(fields) => fields.get("body")?.as_str(),
        }
    }

    pub fn is_spawn(&self) -> bool {
        matches!(self, Self::Known(Event { action: Action::Spawn { .. }, .. }))
    }

    pub fn push_length(&self) -> f64 {
        if let Self::Known(Event { action: Action::Push { by, .. }, .. }) = self { by.length() } else { 0.0 }
    }

    /// The direction or zero that the body is steered in from now on, if the event changes that.
    pub fn steering(&self) -> Option<Point> {
        match self {
            Self::Known(Event { action: Action::Steer { toward, .. }, .. }) => Some(*toward),
            Self::Known(Event { action: Action::Goto { .. }, .. }) => Some(Point::ZERO),
            _ => None,
        }
    }
}

fn write_margins<S: Serializer>(margins: &[(Name, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(margins.iter().map(|(name, margin)| {
        (name, Number(if margin.is_nan() { f64::MIN } else { margin.clamp(f64::MIN, f64::MAX) }))
    }))
}

/// An engine's own margins, as a JSON object.
#[derive(Default)]
pub(super) struct Margins(pub Vec<(Name, f64)>);

impl Serialize for Margins {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write_margins(&self.0, serializer)
    }
}

impl<'de> Deserialize<'de> for Margins {
    /// A margin that is `null` says nothing, and is left out.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let margins = IndexMap::<Name, Option<f64>>::deserialize(deserializer)?;
        Ok(Self(margins.into_iter().filter_map(|(name, margin)| Some((name, margin?))).collect()))
    }
}
