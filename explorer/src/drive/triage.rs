//! Holds each failure to the findings that there are, and examines those that may be news.
//!
//! Shrinking is expensive, so most repeats are only counted. Which are examined follows from the order of the failures
//! and from counts of ticks, never from the clock, so a seed gives the same findings on any number of jobs.

use std::path::PathBuf;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::examine::{Examiner, Reduced};
use crate::checks::{Invariant, Violation};
use crate::engine::Runner;
use crate::explain::{Explanation, Needs, explain_without_runs, needs_of};
use crate::scenario::{Name, Scenario};
use crate::search::Failure;
use crate::store::{Arrival, Finding, FindingSet, Journal, Recording, Reports, Status, pretty};

/// Once a run has failed, failures that fit no finding get this many ticks for each tick of the search.
const UNFIT_SHARE: f64 = 1.0;
/// This many of each symptom are examined whatever they cost, so that a short search can tell two bugs apart.
const MIN_UNFIT: u32 = 3;
/// Failures that seem to fit one may still be another bug, or a smaller example. They get this share at first. It has
/// halved after the number of samples below, and falls on, so that one job can keep up with all the others.
const SAMPLE_SHARE: f64 = 0.25;
const SAMPLES_TO_HALVE: f64 = 32.0;

/// The most findings that one symptom of the engine gets for its places in a level.
const MAX_PLACES: usize = 3;

/// A symptom, a cause, the circumstances, and what the scenario has.
type Signature = (Name, Name, u64, Needs);

pub(super) struct Triage {
    pub examiner: Examiner,
    reports: Reports,
    /// The engine's findings that are not fixed.
    live: Vec<Live>,
    /// Explanations that hold for this run in place of the stored ones, by id.
    reworked: FxHashMap<String, Option<Explanation>>,
    /// How many failures that fitted no finding have been examined, by symptom.
    examined: FxHashMap<Name, u32>,
    /// How often each has been seen to fit.
    signatures: FxHashMap<Signature, u64>,
    /// Those that turned out to be a sign of another finding, such as of a bad snapshot, with its id.
    indirect: FxHashMap<Signature, String>,
    pub spent_ticks: u64,
    sample_ticks: u64,
    samples: u32,
}

struct Live {
    path: PathBuf,
    finding: Finding,
    explanation: Explanation,
}

/// What became of a failure.
pub(super) enum Disposition {
    /// It belongs to this finding, which it may have just made or reopened.
    Met {
        path: PathBuf,
        finding: Box<Finding>,
        is_opened: bool,
    },
    /// The same, of a finding that has been given before.
    MetAgain(String),
    Unexamined,
    Dropped,
}

/// How much work a failure may get.
#[derive(Clone, Copy)]
pub(super) enum Allowance {
    /// A share of this many ticks of search.
    ShareOf(u64),
    /// Only what the verdict depends on.
    Essential,
    /// All that it takes, unless it fits a finding.
    Unlimited,
}

impl Triage {
    /// Findings that were explained by an older method, or under other limits, are explained again for this run.
    pub fn load(examiner: Examiner, reports: &Reports, runner: &mut Runner) -> Result<Self> {
        let mut triage = Self {
            examiner,
            reports: reports.clone(),
            live: Vec::new(),
            reworked: FxHashMap::default(),
            examined: FxHashMap::default(),
            signatures: FxHashMap::default(),
            indirect: FxHashMap::default(),
            spent_ticks: 0,
            sample_ticks: 0,
            samples: 0,
        };
        let mut stored: Vec<_> =
            FindingSet::open(reports)?.saved().filter(|(_, finding)| triage.is_live(finding)).cloned().collect();
        for (path, finding) in stored.iter_mut().filter(|(_, finding)| !finding.is_flaky()) {
            let has_same_limits = finding.limits == triage.examiner.space.config.overrides;
            if has_same_limits && finding.explanation.as_ref().is_some_and(Explanation::is_current) {
                continue;
            }
            let explanation =
                triage.examiner.explain_again(runner, finding).with_context(|| path.display().to_string())?;
            if !has_same_limits
                || finding.explanation.is_none()
                || explanation.as_ref().is_some_and(Explanation::is_current)
            {
                // A run that passes changes no file, but an open finding fails this one.
                if has_same_limits && finding.status.is_open() && explanation.is_some() {
                    *finding = Finding::amend(path, |finding| finding.explanation = explanation)?;
                } else {
                    triage.reworked.insert(finding.id.clone(), explanation);
                }
            }
        }
        triage.set_live(stored.iter());
        Ok(triage)
    }

    fn is_live(&self, finding: &Finding) -> bool {
        finding.status != Status::Fixed && finding.engine.key() == self.examiner.subject.key()
    }

    fn set_live<'a>(&mut self, stored: impl Iterator<Item = &'a (PathBuf, Finding)>) {
        let live = |(path, finding): &(PathBuf, Finding)| {
            let is_comparable = finding.limits == self.examiner.space.config.overrides || finding.is_flaky();
            let own = finding.explanation.clone().filter(|_| is_comparable);
            let explanation = self.reworked.get(&finding.id).cloned().unwrap_or(own)?;
            Some(Live { path: path.clone(), finding: finding.clone(), explanation })
        };
        self.live = stored.filter(|(_, finding)| self.is_live(finding)).filter_map(live).collect();
    }

    fn fitting(&self, scenario: &Scenario, violation: &Violation) -> Option<&Live> {
        let needs = needs_of(scenario, violation, self.examiner.space.world());
        self.live.iter().find(|live| live.explanation.may_cover(violation, &needs))
    }

    /// `has_met` says whether the caller already has the finding with this id.
    pub fn consider(
        &mut self,
        runner: &mut Runner,
        failure: Failure,
        allowance: Allowance,
        has_met: &dyn Fn(&str) -> bool,
    ) -> Result<Disposition> {
        let (violation, needs) =
            (&failure.violation, needs_of(&failure.scenario, &failure.violation, self.examiner.space.world()));
        let signature = (violation.symptom(), violation.cause.clone(), failure.circumstances, needs);
        let fitting = self.fitting(&failure.scenario, violation).map(|live| live.finding.id.clone());
        let fitting = fitting.or_else(|| self.indirect.get(&signature).cloned());
        let played_before = runner.played_ticks;
        let disposition = match fitting {
            Some(id) if !self.takes_sample(&signature, violation, allowance) => return Ok(self.met(&id, has_met)),
            Some(_) => {
                let disposition = self.examine(runner, failure, false)?;
                self.sample_ticks += runner.played_ticks - played_before;
                self.samples += 1;
                disposition
            }
            None if !self.has_time_for(&signature.0, allowance) => return Ok(Disposition::Unexamined),
            None => {
                let (scenario, violation) = (failure.scenario.clone(), violation.clone());
                let disposition = self.examine(runner, failure, true)?;
                if let Disposition::Met { finding, .. } = &disposition
                    && !finding.invariants().any(|name| name == violation.invariant)
                    && self.fitting(&scenario, &violation).is_none()
                {
                    self.indirect.insert(signature.clone(), finding.id.clone());
                }
                *self.examined.entry(signature.0).or_default() += 1;
                disposition
            }
        };
        self.spent_ticks += runner.played_ticks - played_before;
        Ok(disposition)
    }

    fn met(&self, id: &str, has_met: &dyn Fn(&str) -> bool) -> Disposition {
        match self.live.iter().find(|live| live.finding.ids().any(|own| own == id)) {
            Some(live) if !has_met(&live.finding.id) => {
                Disposition::Met { path: live.path.clone(), finding: Box::new(live.finding.clone()), is_opened: false }
            }
            live => Disposition::MetAgain(live.map_or(id, |live| &live.finding.id).into()),
        }
    }

    /// New circumstances are sampled as soon as there is time, and old ones ever more seldom.
    fn takes_sample(&mut self, signature: &Signature, violation: &Violation, allowance: Allowance) -> bool {
        let Allowance::ShareOf(ticks) = allowance else { return false };
        let share = SAMPLE_SHARE * SAMPLES_TO_HALVE / (SAMPLES_TO_HALVE + f64::from(self.samples));
        // A hang costs seconds, however few its ticks.
        if violation.follows.is_some()
            || violation.is(Invariant::Hang)
            || self.sample_ticks as f64 > share * ticks as f64
        {
            return false;
        }
        let count = self.signatures.entry(signature.clone()).or_default();
        *count += 1;
        count.is_power_of_two() && count.trailing_zeros().is_multiple_of(3)
    }

    /// While a run would pass, no failure that fits no finding may be passed over.
    fn has_time_for(&self, symptom: &Name, allowance: Allowance) -> bool {
        let examined = self.examined.get(symptom).copied().unwrap_or(0);
        let is_essential = examined == 0 || self.live.iter().all(|live| !live.finding.status.is_open());
        match allowance {
            Allowance::ShareOf(ticks) => {
                is_essential
                    || examined < MIN_UNFIT
                    || (self.spent_ticks - self.sample_ticks) as f64 <= UNFIT_SHARE * ticks as f64
            }
            Allowance::Essential => is_essential,
            Allowance::Unlimited => true,
        }
    }

    fn examine(&mut self, runner: &mut Runner, failure: Failure, is_unfit: bool) -> Result<Disposition> {
        // If the run dies, the next one finds it there. If the disk is full, saving the finding will say so.
        let mut journal = Journal::create(&self.reports, &self.examiner.subject).ok();
        if let Some(journal) = &mut journal {
            journal.write(&failure.scenario.events, failure.scenario.ticks).ok();
        }
        // A failure that fits no finding must not be shrunk into one that does.
        let accepts = |scenario: &Scenario, seen: &Violation| !is_unfit || self.fitting(scenario, seen).is_none();
        let reduced = self.examiner.reduce(runner, failure, &accepts)?;
        let disposition = match self.covering_shrunk(&reduced) {
            Some(id) => self.met(id, &|_| false),
            None => match self.examiner.conclude(runner, reduced)? {
                Some((finding, recording)) => self.save(finding, recording)?,
                None => Disposition::Dropped,
            },
        };
        if let Some(journal) = journal {
            journal.finish();
        }
        Ok(disposition)
    }

    /// The finding that covers it, unless that is open and this is a smaller example.
    fn covering_shrunk(&self, reduced: &Reduced) -> Option<&str> {
        let Reduced::Shrunk(examples) = reduced else { return None };
        let (shrunk, explanation) = (&examples[0], explain_without_runs(&self.examiner.space, &examples[0]));
        let live = self.live.iter().find(|live| live.explanation.covers(&shrunk.violation, &explanation))?;
        let size = |scenario: &Scenario| (scenario.events.len(), scenario.ticks);
        let is_better = live.finding.status.is_open()
            && live.finding.limits == self.examiner.space.config.overrides
            && size(&shrunk.scenario) < size(&live.finding.scenario);
        (!is_better).then_some(&live.finding.id)
    }

    /// A failure in a level belongs to its place. One that keeps turning up at other places is a fault of the engine.
    fn unpin_if_common(&self, finding: &mut Finding) {
        let (symptom, violation) = (finding.violation.symptom(), &finding.violation);
        let is_alike = |live: &&Live| {
            live.finding.status.is_open() && live.explanation.is_pinned() && live.finding.violation.symptom() == symptom
        };
        let may_be_engines = !violation.is_of(Invariant::is_about_level);
        if let Some(own) = finding.explanation.as_mut().filter(|own| own.is_pinned() && may_be_engines)
            && self.live.iter().filter(is_alike).count() >= MAX_PLACES
        {
            own.unpin();
        }
    }

    pub fn save(&mut self, mut finding: Finding, recording: Recording) -> Result<Disposition> {
        self.unpin_if_common(&mut finding);
        if let Some(own) = &finding.explanation
            && let Some(known) = (self.live.iter_mut())
                .find(|live| live.finding.status == Status::Known && live.explanation.covers(&finding.violation, own))
        {
            known.explanation.extend_place(own);
            let id = known.finding.id.clone();
            return Ok(self.met(&id, &|_| false));
        }
        let (text, reports) = (pretty(&finding), self.reports.clone());
        let mut store = || -> Result<_> {
            let mut findings = FindingSet::open(&reports)?;
            let id = findings.add(finding.clone(), recording.clone(), Arrival::Seen);
            findings.save()?;
            let (path, finding) = findings.get(&id).context("it is not among the findings")?.clone();
            let was_live = self.live.iter().any(|live| finding.ids().any(|id| *id == live.finding.id));
            self.set_live(findings.saved());
            Ok(Disposition::Met { path, is_opened: !was_live && finding.status.is_open(), finding: Box::new(finding) })
        };
        store().with_context(|| format!("this finding could not be saved:\n{text}"))
    }
}
