//! A broken invariant.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::invariant::Invariant;
use crate::engine::{Crash, Ending, Rect};
use crate::frames::BadFrame;
use crate::scenario::{Name, Point};

/// A failure is much worse than another if its severity is this many times as great. Severity is 1 less the margin.
const MUCH_WORSE: f64 = 2.0;
pub(super) const MAX_TEXT_CHARS: usize = 400;
/// In the message for an engine's own margin, the engine's sentence follows this.
pub(super) const OWN_LIMIT: &str = "; the limit is 0.";

/// A broken invariant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Violation {
    /// Its name, such as `stacking`.
    pub invariant: Name,
    /// The frame in which it broke.
    pub tick: u32,
    /// One sentence: who, where, when, the measure and the limit.
    pub message: String,
    /// Which way it broke, such as `head-on`.
    #[serde(default)]
    pub cause: Name,
    /// Negative, and lower the worse it is.
    #[serde(default)]
    pub margin: f64,
    /// The ids of the bodies at fault.
    #[serde(default)]
    pub bodies: Vec<i64>,
    /// Where.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Point>,
    /// The invariant whose failure led to this one, on the same bodies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows: Option<Name>,
    /// The body at fault, as the failure began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) site: Option<Site>,
    /// For `restore`, where the run was saved and loaded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) restore: Option<RestorePoint>,
}

/// Where a failure began, and on what sort of body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Site {
    pub at: Point,
    pub kind: Name,
    /// The distances to the nearest solid and to the nearest edge of the world, where those are near.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to_solid: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to_edge: Option<f64>,
    /// Of `trapped` and `unreached`, the box that the body's feet must get to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extent: Option<Rect>,
    /// There was another mobile body in the world.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_company: bool,
    /// The other body at fault is a fixed one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub with_fixed_body: bool,
}

/// The state of frame `save` is kept, the run goes on to frame `load`, and then goes on again from the kept state.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RestorePoint {
    pub save: u32,
    pub load: u32,
}

/// Whether a failure with `margin` goes much further past its limit than one with `other`.
pub(crate) fn is_much_worse(margin: f64, other: f64) -> bool {
    1.0 - margin > MUCH_WORSE * (1.0 - other.min(0.0))
}

impl Violation {
    /// The cause of a crash that is a frame past a limit on input.
    pub(crate) const TOO_LARGE: &str = "too large";

    /// One that no body is to blame for.
    pub(crate) fn new(invariant: &str, cause: &str, tick: u32, message: String) -> Self {
        Self {
            invariant: invariant.into(),
            cause: cause.into(),
            tick,
            message,
            margin: -1.0,
            bodies: Vec::new(),
            at: None,
            follows: None,
            site: None,
            restore: None,
        }
    }

    /// The crash or hang that `ending` is, where frame `tick` was due.
    pub(super) fn of_ending(ending: &Ending, tick: u32) -> Option<Self> {
        match ending {
            Ending::Finished | Ending::Over => None,
            Ending::Hang(waited) => {
                let seconds = waited.as_secs_f64();
                let message = format!("At tick {tick}, the engine gave no frame for {seconds:.1} seconds.");
                Some(Self::new(Invariant::Hang.name(), "", tick, message))
            }
            Ending::Crash(Crash { how, text }) | Ending::Lost(Crash { how, text }) => {
                let text: String =
                    text.split_whitespace().flat_map(|word| word.chars().chain([' '])).take(MAX_TEXT_CHARS).collect();
                let message = format!("At tick {tick}, the engine {how}: {}.", text.trim_end_matches([' ', '.']));
                // Words with digits are values or places, which differ between cases of one crash.
                let words = text.split(", at ").next().unwrap_or_default().split(' ');
                let gist: Vec<_> = words
                    .filter(|word| word.len() > 2 && word.trim_end_matches([':', ',']).chars().all(char::is_alphabetic))
                    .take(8)
                    .collect();
                Some(Self::new(Invariant::Crash.name(), &gist.join(" "), tick, message))
            }
        }
    }

    /// The `crash` for an engine that gave a frame that cannot be checked.
    pub(crate) fn of_bad_frame(bad: &BadFrame, tick: u32) -> Self {
        let (cause, bodies) = match bad {
            BadFrame::NotANumber(body) => ("not a number", vec![body.id]),
            BadFrame::Malformed(_) | BadFrame::Undeclared(_) => ("bad frame", Vec::new()),
            BadFrame::TooLarge(_) => (Self::TOO_LARGE, Vec::new()),
        };
        let message = format!("At tick {tick}, the engine gave a frame that cannot be checked: {bad}.");
        Self { bodies, ..Self::new(Invariant::Crash.name(), cause, tick, message) }
    }

    /// What is wrong, in one plain sentence.
    pub(crate) fn rule(&self) -> String {
        let own =
            self.message.split_once(OWN_LIMIT).map(|(_, detail)| detail.trim()).filter(|detail| !detail.is_empty());
        let own = || own.map_or("One of the engine's own invariants is broken.".into(), String::from);
        Invariant::named(&self.invariant).map_or_else(own, |invariant| format!("{}.", invariant.summary()))
    }

    /// The invariant, and whatever else two failures must share to be one bug. Most causes only describe the
    /// surroundings, so they are left out.
    pub(crate) fn symptom(&self) -> Name {
        match &self.site {
            _ if self.is(Invariant::Crash) && !self.cause.is_empty() => format!("crash: {}", self.cause).into(),
            Some(site) if site.with_fixed_body => format!("{}: with a fixed body", self.invariant).into(),
            _ => self.invariant.clone(),
        }
    }

    /// Whether the two are one sort of fault, which breaks one invariant or another by its size or by what it meets.
    pub(crate) fn is_same_family(&self, other: &Self) -> bool {
        use Invariant::*;
        let is_with_fixed_body = |violation: &Self| violation.site.as_ref().is_some_and(|site| site.with_fixed_body);
        let is_in =
            |pair: [Invariant; 2]| [self, other].iter().all(|violation| pair.iter().any(|&own| violation.is(own)));
        [[Stacking, Overlap], [Snag, Stuck], [Teleport, PhantomPush], [ClipThrough, Bounds]].into_iter().any(is_in)
            && is_with_fixed_body(self) == is_with_fixed_body(other)
    }

    pub(crate) fn has_same_cause(&self, other: &Self) -> bool {
        self.invariant == other.invariant && self.cause == other.cause
    }

    pub(crate) fn is(&self, invariant: Invariant) -> bool {
        self.invariant == invariant.name()
    }

    /// A dying program takes its unflushed frames with it, so its tick may be too early.
    pub(crate) fn has_exact_tick(&self) -> bool {
        !self.is(Invariant::Crash) && !self.is(Invariant::Hang)
    }

    /// Whether it is of one of the rig's invariants that `has` some property.
    pub(crate) fn is_of(&self, has: impl Fn(Invariant) -> bool) -> bool {
        Invariant::named(&self.invariant).is_some_and(has)
    }

    /// Its invariant, if that compares two runs.
    pub(crate) fn across_runs(&self) -> Option<Invariant> {
        Invariant::named(&self.invariant).filter(|invariant| invariant.is_across_runs())
    }
}
