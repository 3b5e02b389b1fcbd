//! The parts of a world that mean something: where bodies may be spawned, and where they should or should not get to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rect::Rect;
use crate::scenario::number;

/// Where bodies may be spawned. In JSON it is a rect, or `{"rect": …, "team": 1}`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "SpawnAreaFields", into = "SpawnAreaFields")]
#[non_exhaustive]
pub struct SpawnArea {
    /// Its outline.
    pub rect: Rect,
    /// The only team that may be spawned there. `None` is all of them.
    pub team: Option<u32>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected [x0, y0, x1, y1], or that as `rect` or `box` beside a `team`"
)]
enum SpawnAreaFields {
    Plain(Rect),
    OfTeam {
        #[serde(alias = "box")]
        rect: Rect,
        #[serde(default, deserialize_with = "number::optional_whole")]
        team: Option<u32>,
    },
}

/// A named part of the world. A body is in it when its centre is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Region {
    /// Its outline.
    #[serde(alias = "box")]
    pub rect: Rect,
    /// What should be so of it.
    pub expect: Expectation,
}

/// What should be so of a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Expectation {
    /// No body gets into it.
    #[serde(alias = "Never", alias = "NEVER")]
    Never,
    /// Some body can get into it.
    #[serde(alias = "Reached", alias = "REACHED")]
    Reached,
    /// A body that gets into it is no longer judged.
    #[serde(alias = "Fatal", alias = "FATAL")]
    Fatal,
}

impl Region {
    /// The region within `rect`.
    pub fn new(rect: impl Into<Rect>, expect: Expectation) -> Self {
        Self { rect: rect.into(), expect }
    }
}

impl<T: Into<Rect>> From<T> for SpawnArea {
    /// An area for every team.
    fn from(rect: T) -> Self {
        Self { rect: rect.into(), team: None }
    }
}

impl From<SpawnAreaFields> for SpawnArea {
    fn from(fields: SpawnAreaFields) -> Self {
        match fields {
            SpawnAreaFields::Plain(rect) => rect.into(),
            SpawnAreaFields::OfTeam { rect, team } => Self { rect, team },
        }
    }
}

impl From<SpawnArea> for SpawnAreaFields {
    fn from(SpawnArea { rect, team }: SpawnArea) -> Self {
        if team.is_some() { Self::OfTeam { rect, team } } else { Self::Plain(rect) }
    }
}
