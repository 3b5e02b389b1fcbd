//! One bug, as the smallest scenario that shows it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::format::{self, FORMAT};
use super::{VERSION, pretty, short_hash, slug};
use crate::checks::Violation;
use crate::engine::{Checks, Subject};
use crate::scenario::{Name, Scenario, number};
use crate::shrink::{Example, Group};

/// Where a finding stands. When two copies disagree, the later in this list wins.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It was seen once, and did not come back.
    Flaky,
    /// Its scenario passes, and stays as a regression test.
    Fixed,
    /// It fails a run.
    #[default]
    New,
    /// The user knows of it, so it does not fail a run.
    Known,
}

/// The content of a file in `findings/`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    #[serde(deserialize_with = "number::whole")]
    pub(crate) format: u32,
    /// Where it stands.
    #[serde(default)]
    pub status: Status,
    /// What broke.
    #[serde(flatten)]
    pub violation: Violation,
    /// The smallest that shows it.
    pub scenario: Scenario,
    /// The most telling thing that the scenario cannot do without.
    #[serde(default)]
    pub needs: Name,
    /// The engine and its options.
    #[serde(default)]
    pub engine: Subject,
    /// The user's changes to the limits.
    #[serde(default)]
    pub limits: Checks,
    /// Of the run that found it.
    #[serde(default)]
    pub seed: u64,
    /// SHA-256 of the scenario's frames.
    #[serde(default)]
    pub trace_hash: String,
    /// Of Jostle.
    #[serde(default)]
    pub version: String,
    /// How many failures it stands for: the sum of `counts`.
    #[serde(default)]
    pub count: u64,
    /// By seed and shard, so that merging a folder twice counts nothing twice.
    #[serde(default)]
    pub counts: BTreeMap<String, u64>,
    /// The example with the lowest margin, if that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worst: Option<Example>,
    /// Scenarios that once showed it and were fixed. Every replay runs them too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub regressions: Vec<Example>,
    /// The libFuzzer input that led to it, in hexadecimal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fuzz_input: Option<String>,
    /// Fields that the user added, such as a link to a ticket.
    #[serde(flatten)]
    pub(crate) other: BTreeMap<String, serde_json::Value>,
}

impl Status {
    /// As it is stored.
    pub fn name(self) -> &'static str {
        ["flaky", "fixed", "new", "known"][self as usize]
    }
}

impl Finding {
    pub(crate) fn new(example: Example, group: &Group, engine: Subject, limits: Checks, seed: u64) -> Self {
        let (status, trace_hash, count, counts, worst, regressions, fuzz_input, other) = Default::default();
        let (Example { violation, scenario }, needs, version) = (example, group.needs.clone(), VERSION.into());
        Self {
            format: FORMAT,
            status,
            violation,
            scenario,
            needs,
            engine,
            limits,
            seed,
            trace_hash,
            version,
            count,
            counts,
            worst,
            regressions,
            fuzz_input,
            other,
        }
    }

    /// Reads a finding of this or any earlier release.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let mut finding: Self = format::read(path.as_ref())?;
        if finding.engine.name.is_empty() {
            (finding.engine.name, finding.engine.built_in) = (finding.scenario.engine.clone(), true);
        }
        Ok(finding)
    }

    /// The name of its file, which is the same for every example of its group.
    pub(crate) fn id(&self) -> String {
        let Violation { invariant, cause, .. } = &self.violation;
        let hash = short_hash(&format!("{}\n{invariant}\n{cause}\n{}", self.engine.key(), self.needs));
        format!(
            "{}{}-{}-{hash}",
            if self.is_planted() { "planted-" } else { "" },
            slug(&self.engine.name),
            slug(invariant)
        )
    }

    pub(crate) fn is_planted(&self) -> bool {
        !self.engine.faults.is_empty()
    }

    pub(crate) fn example(&self) -> Example {
        Example { violation: self.violation.clone(), scenario: self.scenario.clone() }
    }

    /// Every scenario that must pass for it to be fixed.
    pub(crate) fn examples(&self) -> impl Iterator<Item = Example> {
        [self.example()].into_iter().chain(self.worst.clone()).chain(self.regressions.iter().cloned())
    }

    pub(crate) fn count_for(&mut self, run: &str, count: u64) {
        let old = self.counts.entry(run.into()).or_default();
        *old = count.max(*old);
        self.count = self.counts.values().sum();
    }

    /// Two copies of one finding as one. The result is the same in any order, any number of times.
    pub(crate) fn join(self, other: Self) -> Self {
        let liveness = |copy: &Self| copy.status.min(Status::New);
        let rank = |copy: &Self| {
            let origin = (copy.seed, &copy.trace_hash, &copy.version, &copy.fuzz_input, &copy.engine, &copy.limits);
            (Reverse(liveness(copy)), copy.example().size(), pretty(&origin))
        };
        let (mut kept, lost) = if rank(&self) <= rank(&other) { (self, other) } else { (other, self) };
        let is_fixed = |copy: &&Self| copy.status == Status::Fixed;
        let mended = [&kept, &lost].into_iter().filter(is_fixed).flat_map(Self::examples);
        let mut regressions: Vec<_> = mended.chain(kept.regressions.iter().chain(&lost.regressions).cloned()).collect();
        let rivals = [&kept, &lost].into_iter().filter(|copy| liveness(copy) == liveness(&kept));
        let examples = rivals.flat_map(|copy| [copy.example()].into_iter().chain(copy.worst.clone()));
        let worst = examples
            .min_by(|a, b| a.violation.margin.total_cmp(&b.violation.margin).then_with(|| a.size().cmp(&b.size())));
        kept.worst = worst.filter(|worst| *worst != kept.example());
        regressions
            .retain(|old| kept.status != Status::Fixed || *old != kept.example() && Some(old) != kept.worst.as_ref());
        regressions.sort_by_cached_key(Example::size);
        regressions.dedup();
        (kept.regressions, kept.status) = (regressions, kept.status.max(lost.status));
        lost.counts.iter().for_each(|(run, &count)| kept.count_for(run, count));
        for (key, value) in lost.other {
            let old = kept.other.entry(key).or_insert(value.clone());
            *old = std::cmp::max_by_key(old.take(), value, ToString::to_string);
        }
        kept
    }
}
