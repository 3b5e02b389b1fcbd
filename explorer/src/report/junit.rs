//! JUnit XML: a suite for each world, and a case for each invariant.

use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::overview::{Cell, Overview, Standing};
use super::xml_text;

fn case(suite: &str, name: &str, mut status: TestCaseStatus, message: &str, details: &str) -> TestCase {
    status.set_message(xml_text(message)).set_description(xml_text(details));
    let mut case = TestCase::new(xml_text(name), status);
    case.set_classname(xml_text(suite));
    case
}

fn failure_unless(holds: bool) -> TestCaseStatus {
    if holds { TestCaseStatus::success() } else { TestCaseStatus::non_success(NonSuccessKind::Failure) }
}

impl Overview {
    pub(super) fn junit(&self) -> Result<String> {
        let mut report = Report::new("jostle");
        for world in &self.worlds {
            let mut suite = TestSuite::new(xml_text(&world.label));
            suite.set_time(Duration::try_from_secs_f64(world.seconds).unwrap_or_default());
            suite.add_test_cases(
                world.invariants.iter().map(|(name, cell)| self.invariant_case(&world.label, name, cell)),
            );
            report.add_test_suite(suite);
        }
        let canary = self
            .canary
            .iter()
            .map(|canary| case("rig", "canary", failure_unless(canary.found), "it was not found", ""));
        let fuzzed = self.fuzz.iter().map(|target| {
            let (name, inputs) = (
                format!("fuzz target {}", target.target),
                target.artifacts.iter().map(|path| path.display()).join("\n"),
            );
            case("rig", &name, failure_unless(inputs.is_empty()), "the target itself failed", &inputs)
        });
        let unread = self
            .unread
            .iter()
            .map(|why| case("rig", "stored file", TestCaseStatus::non_success(NonSuccessKind::Error), why, ""));
        let mut rig = TestSuite::new("rig");
        rig.add_test_cases(canary.chain(fuzzed).chain(unread));
        report.add_test_suites((!rig.test_cases.is_empty()).then_some(rig));
        Ok(report.to_string()?)
    }

    fn invariant_case(&self, world: &str, name: &str, cell: &Cell) -> TestCase {
        let cards = cell.findings.iter().map(|&place| &self.findings[place]);
        let details =
            cards.clone().map(|card| format!("{}: {}\n  {}", card.status.name(), card.message, card.replay)).join("\n");
        let (status, message) = match cell.standing {
            Standing::NotExercised => (TestCaseStatus::skipped(), "not exercised"),
            Standing::Known => (TestCaseStatus::skipped(), "broken, and marked known"),
            standing => {
                (failure_unless(standing != Standing::Broken), cards.clone().next().map_or("", |card| &card.message))
            }
        };
        case(world, name, status, message, &details)
    }
}
