//! One thing that is done to a world.

use std::hash::{Hash, Hasher};

use anyhow::{Context, Error, Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use super::number::{self, Whole};
use super::{Name, Point, name};

/// An action and its tick. It applies at the start of the step that makes the next frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Fields")]
#[schemars(!try_from, transform = as_it_is_read)]
pub struct Event {
    /// The frame after which it applies.
    pub tick: u32,
    /// What is done.
    #[serde(flatten)]
    pub action: Action,
}

/// What an event does. One that names a body that is gone does nothing.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "do", rename_all = "lowercase")]
pub enum Action {
    /// Makes a body. The engine may move it to a legal place, make several, or refuse.
    Spawn {
        /// One of the world's kinds.
        kind: Name,
        /// Counted from 0.
        #[serde(default)]
        team: u32,
        /// Where.
        at: Point,
        /// What later events and frames call it.
        #[serde(skip_serializing_if = "Option::is_none")]
        name: Option<Name>,
    },
    /// Takes a body out, as if killed.
    Remove {
        /// Its name.
        body: Name,
    },
    /// Knocks a body back.
    Push {
        /// Its name.
        body: Name,
        /// How far, and which way.
        by: Point,
    },
    /// Orders a body to a point.
    Goto {
        /// Its name.
        body: Name,
        /// The goal.
        to: Point,
    },
    /// Holds a direction as a body's input.
    Steer {
        /// Its name.
        body: Name,
        /// Of any length. Zero lets go.
        toward: Point,
    },
    /// Does one of the engine's own actions.
    Act {
        /// Its name.
        body: Name,
        /// One of the world's actions.
        action: Name,
        /// Within that action's range.
        #[serde(serialize_with = "number::write")]
        value: f64,
    },
}

/// The sorts of [`Action`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    /// See [`Action::Spawn`].
    Spawn,
    /// See [`Action::Remove`].
    Remove,
    /// See [`Action::Push`].
    Push,
    /// See [`Action::Goto`].
    Goto,
    /// See [`Action::Steer`].
    Steer,
    /// See [`Action::Act`].
    Act,
}

impl Verb {
    const ALL: [Self; 6] = [Self::Spawn, Self::Remove, Self::Push, Self::Goto, Self::Steer, Self::Act];
    const NAMES: [&str; 6] = ["spawn", "remove", "push", "goto", "steer", "act"];

    /// The value of `do` in JSON.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// Whether it tells a body where to go.
    pub(crate) fn is_order(self) -> bool {
        matches!(self, Self::Goto | Self::Steer)
    }
}

impl<'de> Deserialize<'de> for Verb {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = name::resolve("verb", &Name::deserialize(deserializer)?, Self::NAMES.into_iter());
        let verb = name
            .and_then(|name| Self::ALL.into_iter().find(|verb| verb.name() == name).context("every name has a verb"));
        verb.map_err(serde::de::Error::custom)
    }
}

impl Action {
    /// Its sort.
    pub fn verb(&self) -> Verb {
        match self {
            Self::Spawn { .. } => Verb::Spawn,
            Self::Remove { .. } => Verb::Remove,
            Self::Push { .. } => Verb::Push,
            Self::Goto { .. } => Verb::Goto,
            Self::Steer { .. } => Verb::Steer,
            Self::Act { .. } => Verb::Act,
        }
    }

    /// The name of the body that it makes or acts on.
    pub fn body(&self) -> Option<&Name> {
        use Action::*;
        match self {
            Spawn { name, .. } => name.as_ref(),
            Remove { body } | Push { body, .. } | Goto { body, .. } | Steer { body, .. } | Act { body, .. } => {
                Some(body)
            }
        }
    }

    pub(crate) fn body_mut(&mut self) -> Option<&mut Name> {
        use Action::*;
        match self {
            Spawn { name, .. } => name.as_mut(),
            Remove { body } | Push { body, .. } | Goto { body, .. } | Steer { body, .. } | Act { body, .. } => {
                Some(body)
            }
        }
    }

    /// The position that it names.
    pub(crate) fn place(&self) -> Option<Point> {
        if let Self::Spawn { at: place, .. } | Self::Goto { to: place, .. } = self { Some(*place) } else { None }
    }

    pub(crate) fn place_mut(&mut self) -> Option<&mut Point> {
        if let Self::Spawn { at: place, .. } | Self::Goto { to: place, .. } = self { Some(place) } else { None }
    }

    /// The displacement or direction that it names.
    pub(crate) fn vector_mut(&mut self) -> Option<&mut Point> {
        if let Self::Push { by: vector, .. } | Self::Steer { toward: vector, .. } = self { Some(vector) } else { None }
    }
}

impl Hash for Event {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.tick, self.action.verb(), self.action.body()).hash(hasher);
        let bits = |point: &Point| [point.x, point.y, point.z].map(f64::to_bits);
        match &self.action {
            Action::Spawn { kind, team, at, .. } => (kind, team, bits(at)).hash(hasher),
            Action::Push { by: point, .. } | Action::Goto { to: point, .. } | Action::Steer { toward: point, .. } => {
                bits(point).hash(hasher)
            }
            Action::Act { action, value, .. } => (action, value.to_bits()).hash(hasher),
            Action::Remove { .. } => {}
        }
    }
}

/// Every field that any event has. Serde cannot refuse unknown fields of a flattened enum.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an event")]
struct Fields {
    tick: Whole<u32>,
    r#do: Verb,
    kind: Option<Name>,
    team: Option<Whole<u32>>,
    at: Option<Point>,
    name: Option<Name>,
    body: Option<Name>,
    by: Option<Point>,
    to: Option<Point>,
    toward: Option<Point>,
    action: Option<Name>,
    value: Option<f64>,
}

impl TryFrom<Fields> for Event {
    type Error = Error;

    fn try_from(mut fields: Fields) -> Result<Self> {
        let verb = fields.r#do.name();
        macro_rules! need {
            ($field:ident) => {
                fields.$field.take().with_context(|| format!("`{verb}` needs the field `{}`", stringify!($field)))?
            };
        }
        macro_rules! refuse {
            ($($field:ident),*) => {$(
                if fields.$field.is_some() {
                    bail!("`{verb}` takes no field `{}`", stringify!($field));
                }
            )*};
        }
        let action = match fields.r#do {
            Verb::Spawn => {
                let team = fields.team.take().map_or(0, |team| team.0);
                Action::Spawn { kind: need!(kind), team, at: need!(at), name: fields.name.take() }
            }
            Verb::Remove => Action::Remove { body: need!(body) },
            Verb::Push => Action::Push { body: need!(body), by: need!(by) },
            Verb::Goto => Action::Goto { body: need!(body), to: need!(to) },
            Verb::Steer => Action::Steer { body: need!(body), toward: need!(toward) },
            Verb::Act => Action::Act { body: need!(body), action: need!(action), value: need!(value) },
        };
        refuse!(kind, team, at, name, body, by, to, toward, action, value);
        Ok(Self { tick: fields.tick.0, action })
    }
}

/// Makes the schema refuse unknown fields and take a verb in any case, as the program does.
fn as_it_is_read(schema: &mut schemars::Schema) {
    schema.insert("unevaluatedProperties".into(), false.into());
    let variants = schema.get_mut("oneOf").and_then(Value::as_array_mut).into_iter().flatten();
    for (variant, verb) in variants.zip(Verb::NAMES) {
        let letters = verb.chars().map(|letter| format!("[{letter}{}][ _-]*", letter.to_ascii_uppercase()));
        let pattern = format!("^[ _-]*{}$", String::from_iter(letters));
        variant["properties"]["do"] = json!({"type": "string", "anyOf": [{"const": verb}, {"pattern": pattern}]});
    }
}
