//! One bug, as the smallest scenario that shows it.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::format::{FORMAT, VERSION, pretty};
use super::names::{short_hash, slug};
use crate::checks::{Invariant, Violation, is_zero};
use crate::engine::{Checks, Subject};
use crate::explain::Explanation;
use crate::scenario::{Scenario, number};
use crate::shrink::Example;

/// Where a finding stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// It was seen, and does not come back on every replay. It fails a run.
    #[serde(alias = "Flaky", alias = "FLAKY")]
    Flaky,
    /// Its scenarios pass, and stay as regression tests.
    #[serde(alias = "Fixed", alias = "FIXED")]
    Fixed,
    /// It fails a run.
    #[default]
    #[serde(alias = "New", alias = "NEW")]
    New,
    /// The user knows of it, so it does not fail a run.
    #[serde(alias = "Known", alias = "KNOWN")]
    Known,
}

/// The content of a file in `findings/`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    #[serde(deserialize_with = "number::whole")]
    pub(super) format: u32,
    /// It stays the same whatever its file is called.
    #[serde(default)]
    pub id: String,
    /// Where it stands.
    #[serde(default)]
    pub status: Status,
    /// How often its status has changed. Of two copies, the one with more wins.
    #[serde(default, deserialize_with = "number::whole")]
    pub(crate) revision: u32,
    /// When it was last marked fixed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub(super) fixed_at: Option<Timestamp>,
    /// The user has said that passing is enough for it to be fixed, though its scenario no longer runs as it did.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) waived: bool,
    /// What broke.
    #[serde(flatten)]
    pub violation: Violation,
    /// The smallest that shows it.
    pub scenario: Scenario,
    /// Played first in the same process, for a state that leaks from one scenario to the next.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) earlier: Vec<Scenario>,
    /// How many of the events did nothing when it failed.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(super) idle_events: u64,
    /// What it needs. A finding of format 1 has none until it is explained by replay.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Explanation>,
    /// The engine and its options.
    #[serde(default)]
    pub engine: Subject,
    /// The user's changes to the limits.
    #[serde(default)]
    pub limits: Checks,
    /// The world line's changes to the limits, when it was found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) world_limits: Option<Checks>,
    /// Of the run that found it.
    #[serde(default)]
    pub seed: u64,
    /// SHA-256 of the scenario's frames.
    #[serde(default)]
    pub(crate) trace_hash: String,
    /// Of Jostle.
    #[serde(default)]
    pub(super) version: String,
    /// The example with the lowest margin, if that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) worst: Option<Example>,
    /// The smallest example of each other way in which it shows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) related: Vec<Example>,
    /// Scenarios that once showed it and were fixed. Every replay runs them too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) regressions: Vec<Example>,
    /// The ids of the findings that were folded into it.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) aliases: BTreeSet<String>,
    /// The libFuzzer input that led to it, in hexadecimal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) fuzz_input: Option<String>,
    /// Fields that the user added, such as a link to a ticket, and those of earlier formats.
    #[serde(flatten)]
    pub(super) other: BTreeMap<String, serde_json::Value>,
}

impl Status {
    /// As it is stored.
    pub fn name(self) -> &'static str {
        ["flaky", "fixed", "new", "known"][self as usize]
    }

    /// Whether it fails a run.
    pub fn is_open(self) -> bool {
        matches!(self, Self::New | Self::Flaky)
    }
}

impl Finding {
    pub(crate) fn new(example: Example, explanation: Explanation, engine: Subject, limits: Checks, seed: u64) -> Self {
        let mut finding = Self {
            format: FORMAT,
            id: String::new(),
            status: if explanation.is_flaky() { Status::Flaky } else { Status::New },
            revision: 0,
            fixed_at: None,
            waived: false,
            violation: example.violation,
            scenario: example.scenario,
            earlier: example.earlier,
            idle_events: example.idle_events,
            explanation: Some(explanation),
            engine,
            limits,
            world_limits: None,
            seed,
            trace_hash: String::new(),
            version: VERSION.into(),
            worst: None,
            related: Vec::new(),
            regressions: Vec::new(),
            aliases: BTreeSet::new(),
            fuzz_input: None,
            other: BTreeMap::new(),
        };
        finding.id = finding.id_from_example();
        finding
    }

    pub(super) fn id_from_example(&self) -> String {
        self.id_from(&pretty(&(&self.limits, self.example())))
    }

    /// An id that follows from its engine and from `text`.
    pub(super) fn id_from(&self, text: &str) -> String {
        let (planted, hash) =
            (if self.is_planted() { "planted-" } else { "" }, short_hash(&format!("{}\n{text}", self.engine.key())));
        format!("{planted}{}-{}-{hash}", slug(&self.engine.name), slug(&self.violation.invariant))
    }

    /// Its id, and those that it has taken over.
    pub(crate) fn ids(&self) -> impl Iterator<Item = &String> + Clone {
        [&self.id].into_iter().chain(&self.aliases)
    }

    pub(crate) fn is_planted(&self) -> bool {
        !self.engine.faults.is_empty()
    }

    pub(crate) fn is_flaky(&self) -> bool {
        self.explanation.as_ref().is_some_and(Explanation::is_flaky)
    }

    /// The invariants that it breaks.
    pub(crate) fn invariants(&self) -> impl Iterator<Item = &str> {
        [self.violation.invariant.as_str()]
            .into_iter()
            .chain(self.explanation.iter().flat_map(Explanation::invariants))
            .unique()
    }

    /// How often a release that kept counts in findings saw it.
    pub(crate) fn stored_count(&self) -> u64 {
        self.other.get("count").and_then(serde_json::Value::as_u64).unwrap_or(0)
    }

    /// Changes the status, and counts the change. A flaky finding opens as flaky.
    pub(crate) fn set_status(&mut self, status: Status) {
        let status = if status.is_open() && self.is_flaky() { Status::Flaky } else { status };
        if status != self.status {
            self.status = status;
            self.revision += 1;
            self.fixed_at = (status == Status::Fixed).then(Timestamp::now);
            self.waived &= status == Status::Fixed;
        }
    }

    pub(crate) fn example(&self) -> Example {
        let (violation, scenario, earlier) = (self.violation.clone(), self.scenario.clone(), self.earlier.clone());
        Example { violation, scenario, earlier, idle_events: self.idle_events }
    }

    /// Those that failed when it was last seen.
    pub(crate) fn current_examples(&self) -> impl Iterator<Item = Example> {
        [self.example()].into_iter().chain(self.worst.clone()).chain(self.related.iter().cloned())
    }

    /// Every scenario that must pass for it to be fixed.
    pub(crate) fn examples(&self) -> impl Iterator<Item = Example> {
        self.current_examples().chain(self.regressions.iter().cloned())
    }

    /// Keeps the smallest of `examples`, the worst with its symptom, and the smallest with each other symptom.
    pub(crate) fn set_examples(&mut self, examples: impl Iterator<Item = Example>) {
        let mut examples: Vec<_> = examples.collect();
        examples.sort_by_cached_key(|example| (example.violation.follows.is_some(), example.size()));
        let mut smallest: Vec<_> = examples.iter().unique_by(|example| example.violation.symptom()).collect();
        // Of those about as small as any, it shows the invariant that is listed first, which says the most.
        let rank = |example: &Example| {
            let is_larger = example.scenario.events.len() > examples[0].scenario.events.len() + 1;
            let place = Invariant::named(&example.violation.invariant).map_or(usize::MAX, |own| own as usize);
            (example.violation.follows.is_some(), is_larger, place)
        };
        let Some(first) = smallest.iter().copied().position_min_by_key(rank) else { return };
        let first = smallest.remove(first);
        let alike = examples.iter().filter(|example| example.violation.symptom() == first.violation.symptom());
        let worst = alike.min_by(|a, b| a.violation.margin.total_cmp(&b.violation.margin));
        self.worst = worst.filter(|&worst| worst != first).cloned();
        self.related = smallest.into_iter().cloned().collect();
        Example {
            violation: self.violation,
            scenario: self.scenario,
            earlier: self.earlier,
            idle_events: self.idle_events,
        } = first.clone();
    }

    pub(crate) fn add_regressions(&mut self, examples: impl Iterator<Item = Example>) {
        let current: Vec<_> = self.current_examples().map(|example| example.scenario).collect();
        self.regressions.extend(examples);
        self.regressions.retain(|old| !current.contains(&old.scenario));
        self.regressions.sort_by_cached_key(Example::size);
        self.regressions.dedup_by(|a, b| a.scenario == b.scenario);
    }

    /// Makes `example` the one that it shows, and keeps the others as regression tests.
    pub(crate) fn show(&mut self, example: Example) {
        let old: Vec<_> = self.current_examples().collect();
        self.set_examples([example].into_iter());
        self.add_regressions(old.into_iter());
    }
}
