//! JUnit XML: a suite for each world, with a case for each invariant, and one for the rig itself.

use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::overview::{Cell, Overview};
use super::standing::Standing;
use super::words::xml_text;

fn case(suite: &str, name: &str, mut status: TestCaseStatus, message: &str, details: &str) -> TestCase {
    status.set_message(xml_text(message)).set_description(xml_text(details));
    let mut case = TestCase::new(xml_text(name), status);
    case.set_classname(xml_text(suite));
    case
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
        let mut rig = TestSuite::new("rig");
        rig.add_property(("verdict", xml_text(&self.verdict.headline).as_str()));
        let (failures, errors) = (&self.verdict.failures, &self.verdict.errors);
        for (name, kind, messages) in
            [("failure", NonSuccessKind::Failure, failures), ("error", NonSuccessKind::Error, errors)]
        {
            // Some readers keep only the first case of a name.
            for (number, message) in (1..).zip(messages) {
                rig.add_test_case(case(
                    "rig",
                    &format!("{name} {number}"),
                    TestCaseStatus::non_success(kind),
                    message,
                    "",
                ));
            }
        }
        if self.canary.as_ref().is_some_and(|canary| canary.found) {
            rig.add_test_case(case("rig", "canary", TestCaseStatus::success(), "", ""));
        }
        report.add_test_suite(rig);
        Ok(report.to_string()?)
    }

    fn invariant_case(&self, world: &str, name: &str, cell: &Cell) -> TestCase {
        let cards = cell.findings.iter().map(|&place| &self.findings[place]);
        let details = cards
            .clone()
            .map(|card| format!("{}: {}\n  {}\n  {}", card.status.name(), card.message, card.explanation, card.replay))
            .join("\n");
        let (status, message) = match cell.standing {
            Standing::Broken => {
                let message = cards.clone().next().map(|card| card.message.clone());
                (TestCaseStatus::non_success(NonSuccessKind::Failure), message.unwrap_or_default())
            }
            Standing::Held | Standing::Fixed => (TestCaseStatus::success(), String::new()),
            Standing::Known => (TestCaseStatus::skipped(), "broken, and marked known".into()),
            Standing::NotExercised | Standing::NoFinding => (TestCaseStatus::skipped(), cell.standing.label().into()),
            Standing::PartlyJudged | Standing::NotJudged => {
                (TestCaseStatus::skipped(), format!("{}: {}", cell.standing.label(), cell.unjudged))
            }
        };
        case(world, name, status, &message, &details)
    }
}
