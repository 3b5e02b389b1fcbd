//! What a failure needs, and whether another failure fits that.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::place::Place;
use crate::checks::{Invariant, Violation, is_much_worse, is_zero};
use crate::engine::World;
use crate::scenario::{Action, Name, Scenario};

/// Rises when explanations are worked out in another way. A stored one with a lower number is worked out again.
pub(super) const METHOD: u32 = 1;

const DEGREE_RATIO: f64 = 3.0;
/// Stands for every layer that the world has.
pub(super) const ALL_LAYERS: Name = Name::new_static("*");
const SEVERAL_BODIES: Name = Name::new_static("several bodies");

/// What a scenario has besides one mobile body and its orders, such as `a push`.
pub(crate) type Needs = BTreeSet<Name>;

/// What a finding needs, found by varying its smallest scenario. As text it is a sentence.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Explanation {
    /// All the other fields, in words.
    pub(super) sentence: String,
    /// Each way in which it first shows, with the worst margin seen.
    pub(super) symptoms: BTreeMap<Name, f64>,
    /// The same, of what then breaks on the same bodies, or breaks instead when they are shifted a little.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) consequences: BTreeMap<Name, f64>,
    pub(super) place: Place,
    /// The kinds that the body at fault may be. Empty if that could not be varied.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) kinds: BTreeSet<Name>,
    /// The layers of which every kind is among those.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) layers: BTreeSet<Name>,
    /// What its scenario cannot do without.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) needs: Needs,
    /// It does not show before this tick, or after that one.
    #[serde(skip_serializing_if = "is_zero")]
    pub(super) from_tick: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) until_tick: Option<u32>,
    /// Moving its events by half a radius against each other makes it pass.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) exact: bool,
    /// It does not come back on every replay.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) flaky: bool,
    /// The version of the method. 0 if the time ran out before every variation was tried.
    pub(super) method: u32,
}

pub(crate) fn needs_of(scenario: &Scenario, violation: &Violation, world: &World) -> Needs {
    // One spawn may make several bodies.
    let has_spawns = scenario.events.iter().any(|event| matches!(event.action, Action::Spawn { .. }));
    let takes_part = has_spawns || violation.bodies.len() > 1;
    let company = violation.site.as_ref().filter(|site| site.has_company && takes_part).map(|_| SEVERAL_BODIES);
    let (mut needs, mut mobile) = (Needs::from_iter(company), 0);
    for event in &scenario.events {
        needs.insert(match &event.action {
            Action::Spawn { kind, .. } if world.kinds.get(kind).is_some_and(|kind| kind.is_fixed()) => {
                "a fixed body".into()
            }
            Action::Spawn { .. } if mobile > 0 => SEVERAL_BODIES,
            Action::Spawn { .. } => {
                mobile += 1;
                continue;
            }
            Action::Push { .. } => "a push".into(),
            Action::Remove { .. } => "a removal".into(),
            Action::Act { action, .. } => format!("the action `{action}`").into(),
            Action::Goto { .. } | Action::Steer { .. } => continue,
        });
    }
    needs
}

/// One bug's failures vary, so this asks for more than that one is much worse.
fn differ_in_degree(a: f64, b: f64) -> bool {
    1.0 - a.min(b) > DEGREE_RATIO * (1.0 - a.max(b))
}

fn invariant_of(symptom: &Name) -> &str {
    symptom.split_once(": ").map_or(symptom, |(invariant, _)| invariant)
}

fn keep_worst(margins: &mut BTreeMap<Name, f64>, symptom: Name, margin: f64) {
    let worst = margins.entry(symptom).or_insert(margin);
    *worst = worst.min(margin);
}

impl Explanation {
    pub(crate) fn is_flaky(&self) -> bool {
        self.flaky
    }

    /// Whether it belongs to a place in a level.
    pub(crate) fn is_pinned(&self) -> bool {
        self.place.pinned
    }

    pub(crate) fn unpin(&mut self) {
        self.place.unpin();
        self.sentence = self.describe();
    }

    pub(crate) fn is_current(&self) -> bool {
        self.method >= METHOD
    }

    /// The invariants that it breaks, those that break first before those that follow.
    pub(crate) fn invariants(&self) -> impl Iterator<Item = &str> {
        self.symptoms.keys().chain(self.consequences.keys()).map(invariant_of).unique()
    }

    /// The worst margin that it has shown with the symptom of `violation`. A consequence may also show by itself, when
    /// what led to it stayed within its limit. That is believed only of a failure that is tied to a place.
    pub(crate) fn worst_margin(&self, violation: &Violation) -> Option<f64> {
        let symptom = violation.symptom();
        let consequence =
            self.consequences.get(&symptom).filter(|_| violation.follows.is_some() || !self.place.anywhere);
        self.symptoms.get(&symptom).into_iter().chain(consequence).copied().reduce(f64::min)
    }

    /// Whether a failure that follows one of the invariant `root` is a consequence of this.
    fn leads_to_followers_of(&self, root: &Name) -> bool {
        // A margin that is broken in any run at all is broken beside every other failure too.
        let is_telling = Invariant::named(root).is_some() || !self.needs.is_empty() || self.place.is_confined();
        is_telling && self.invariants().any(|own| own == root)
    }

    /// Whether a failure may be this one, as far as can be told before it is shrunk. `needs` are its scenario's.
    pub(crate) fn may_cover(&self, violation: &Violation, needs: &Needs) -> bool {
        // With no body at fault, the site is a guess until the scenario is small.
        self.fits(violation, needs, violation.bodies.is_empty() || self.has_site(violation))
    }

    /// Whether a shrunk failure, which `other` explains, fits this explanation and is not much worse.
    pub(crate) fn covers(&self, violation: &Violation, other: &Self) -> bool {
        let are_scattered = self.place.scattered && other.place.scattered && self.shares_a_kind(other);
        self.flaky == other.flaky && self.fits(violation, &other.needs, are_scattered || self.has_site(violation))
    }

    fn fits(&self, violation: &Violation, needs: &Needs, is_in_place: bool) -> bool {
        let is_no_worse = self.worst_margin(violation).is_some_and(|worst| !is_much_worse(violation.margin, worst));
        self.needs.is_subset(needs)
            && match &violation.follows {
                // The failure that it follows is held to the rest.
                Some(root) if *root != violation.invariant && self.leads_to_followers_of(root) => true,
                Some(root) => is_no_worse && self.invariants().any(|own| own == root),
                None => is_no_worse && is_in_place && self.is_in_time(violation),
            }
    }

    /// Whether the shrunk failure `theirs`, which `other` explains, has the same cause as `own`, which this explains.
    /// Unlike one that it covers, such a failure may widen it.
    pub(crate) fn is_extended_by(&self, [own, theirs]: [&Violation; 2], other: &Self) -> bool {
        // Where no place sets two failures apart, neither does their kind, or one more need on each side.
        // Nor do they at one place in a level.
        let is_alike = self.place.pinned
            || other.place.pinned
            || self.place.scattered
                && other.place.scattered
                && (other.needs.is_subset(&self.needs)
                    || self.needs.is_subset(&other.needs)
                    || self.needs.intersection(&other.needs).any(|need| *need != SEVERAL_BODIES));
        if self.flaky != other.flaky || !self.needs.is_subset(&other.needs) && !is_alike {
            return false;
        } else if let Some(root) = &theirs.follows {
            return self.leads_to_followers_of(root);
        }
        let is_here = theirs.site.as_ref().is_none_or(|site| self.place.contains(site));
        // Failures that differ much in degree are one bug only if they also happen in the same places.
        let has_same_place = match own.symptom() == theirs.symptom() && differ_in_degree(own.margin, theirs.margin) {
            true => is_here && !(self.place.anywhere && other.place.is_confined()),
            false => is_here || self.place.meets(&other.place),
        };
        let has_symptom = self.symptoms.contains_key(&theirs.symptom())
            || own.follows.is_none() && own.is_same_family(theirs)
            || self.worst_margin(theirs).is_some() && !other.place.anywhere;
        has_symptom && has_same_place && (is_alike || self.shares_a_kind(other)) && self.is_in_time(theirs)
    }

    fn shares_a_kind(&self, other: &Self) -> bool {
        self.kinds.is_empty() || other.kinds.is_empty() || !self.kinds.is_disjoint(&other.kinds)
    }

    /// Takes in the place of `other`, so that later failures there need not be shrunk to be known.
    pub(crate) fn extend_place(&mut self, other: &Self) {
        if self.place.scattered && other.place.scattered {
            self.place.join(&other.place);
        }
    }

    /// Widens it to hold for both. The result is the same in any order, any number of times.
    pub(crate) fn join(&mut self, other: &Self) {
        for (own, theirs) in [(&mut self.symptoms, &other.symptoms), (&mut self.consequences, &other.consequences)] {
            for (symptom, &margin) in theirs {
                keep_worst(own, symptom.clone(), margin);
            }
        }
        self.place.join(&other.place);
        self.kinds.extend(other.kinds.iter().cloned());
        self.layers.extend(other.layers.iter().cloned());
        self.needs.retain(|need| other.needs.contains(need));
        self.from_tick = self.from_tick.min(other.from_tick);
        self.until_tick = self.until_tick.zip(other.until_tick).map(|(own, other)| own.max(other));
        self.exact &= other.exact;
        self.flaky |= other.flaky;
        self.method = self.method.min(other.method);
        self.sentence = self.describe();
    }

    pub(super) fn add_symptom(&mut self, violation: &Violation, margin: f64) {
        // An engine's own margin names no body, so it is as likely to be a second sign of the failure as its cause.
        let is_later = |root: &Name| [root, &violation.invariant].iter().all(|name| Invariant::named(name).is_some());
        let margins =
            if violation.follows.as_ref().is_some_and(is_later) { &mut self.consequences } else { &mut self.symptoms };
        keep_worst(margins, violation.symptom(), margin);
    }

    /// Notes what a scenario next to its own broke in its stead.
    pub(super) fn add_alternative(&mut self, violation: &Violation) {
        keep_worst(&mut self.consequences, violation.symptom(), violation.margin);
    }

    fn has_site(&self, violation: &Violation) -> bool {
        let has_kind = |kind| self.kinds.is_empty() || self.kinds.contains(kind);
        violation.site.as_ref().is_none_or(|site| self.place.contains(site) && has_kind(&site.kind))
    }

    /// The ticks come from one scenario, so they are given a quarter's leeway.
    fn is_in_time(&self, violation: &Violation) -> bool {
        let until = self.until_tick.map_or(u32::MAX, |tick| tick.saturating_add(tick / 4));
        (self.from_tick - self.from_tick / 4..=until).contains(&violation.tick) || !violation.has_exact_tick()
    }
}

impl std::fmt::Display for Explanation {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.sentence)
    }
}
