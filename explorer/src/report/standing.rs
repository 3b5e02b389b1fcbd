//! How one invariant stands on one engine.

use itertools::Itertools;
use serde::Serialize;

use super::words::grouped;
use crate::checks::Tally;
use crate::store::Status;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Standing {
    Broken,
    /// Broken only in ways that are marked known.
    Known,
    /// It broke in that run, and its findings are fixed.
    Fixed,
    /// It broke in that run, and there is no finding of it: that was deleted, or never made.
    #[serde(rename = "no finding")]
    NoFinding,
    #[serde(rename = "passed")]
    Held,
    /// It held where it was judged, but some readings were excused or given up on.
    #[serde(rename = "partly judged")]
    PartlyJudged,
    /// None of its readings could have broken it.
    #[serde(rename = "not judged")]
    NotJudged,
    #[serde(rename = "not exercised")]
    NotExercised,
}

impl Standing {
    /// `statuses` are those of the findings that break it.
    pub fn of(tally: &Tally, statuses: &[Status]) -> Self {
        let unjudged = tally.excused + tally.given_up;
        match tally {
            _ if statuses.iter().any(|status| status.is_open()) => Self::Broken,
            _ if statuses.contains(&Status::Known) => Self::Known,
            Tally { failures: 1.., .. } if statuses.is_empty() => Self::NoFinding,
            Tally { failures: 1.., .. } => Self::Fixed,
            Tally { exercised: 0, .. } if unjudged == 0 => Self::NotExercised,
            Tally { exercised, too_early, .. } if exercised <= too_early => Self::NotJudged,
            _ if unjudged > 0 => Self::PartlyJudged,
            _ => Self::Held,
        }
    }

    pub fn label(self) -> &'static str {
        [
            "broken",
            "known",
            "fixed since",
            "broke, but has no finding",
            "held",
            "partly judged",
            "not judged",
            "not exercised",
        ][self as usize]
    }

    /// The readings that keep it from having held.
    pub fn unjudged(self, tally: &Tally) -> String {
        let too_early = if self == Self::NotJudged { tally.too_early } else { 0 };
        let counts =
            [(too_early, "in runs too short to break it"), (tally.excused, "excused"), (tally.given_up, "given up")];
        counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{} {what}", grouped(*count)))
            .join(", ")
    }
}
