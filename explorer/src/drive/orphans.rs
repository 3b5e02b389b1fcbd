//! Checks the scenarios that a search had in flight when it hung or died.

use anyhow::Result;

use super::triage::{Allowance, Triage};
use super::worker::Shared;
use crate::checks::{Invariant, Violation};
use crate::engine::Runner;
use crate::scenario::Scenario;
use crate::shrink::Example;
use crate::store::{Journal, Recording};

impl Shared {
    /// Checks those that any dead run left in the folder.
    pub fn adopt_orphans(&self, runner: &mut Runner, was_fatal: bool) -> Result<()> {
        let (orphans, world) = (Journal::orphans(&self.reports, &self.examiner.subject)?, self.examiner.space.world());
        let mut scenarios: Vec<_> = orphans.iter().filter_map(|(_, scenario)| scenario.clone()).collect();
        scenarios.retain_mut(|scenario| world.admit_events(scenario.ticks, &mut scenario.events).is_ok());
        self.adopt(runner, &mut self.triage(), &scenarios, was_fatal)?;
        for (journal, _) in orphans {
            journal.finish();
        }
        Ok(())
    }

    /// `was_fatal` says that one of `scenarios` hung or killed the search.
    pub fn adopt(
        &self,
        runner: &mut Runner,
        triage: &mut Triage,
        scenarios: &[Scenario],
        was_fatal: bool,
    ) -> Result<()> {
        let mut is_explained = !was_fatal;
        for scenario in scenarios {
            for failure in self.examiner.check(runner, scenario, &Invariant::ACROSS_RUNS)?.0 {
                is_explained |= !failure.violation.has_exact_tick() || failure.violation.across_runs().is_some();
                self.consider(runner, triage, failure, Allowance::Unlimited)?;
            }
        }
        for scenario in scenarios.iter().filter(|_| !is_explained) {
            let message = "The engine hung or aborted while this or another job's scenario was in flight.".into();
            let violation = Violation::new(Invariant::Crash.name(), "lost process", scenario.ticks, message);
            let finding = self.examiner.flaky_finding(Example::new(scenario.clone(), violation));
            self.note(triage.save(finding, Recording::default())?, 1);
        }
        Ok(())
    }
}
