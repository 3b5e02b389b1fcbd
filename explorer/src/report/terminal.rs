//! What a run did, as plain text.

use std::path::PathBuf;

use itertools::Itertools;

use super::standing::Standing;
use super::words::{counted, coverage_lines, grouped};
use crate::checks::{Tallies, Tally};
use crate::scenario::Name;
use crate::store::{Finding, Record, Status, WorldRun};

/// A line for each standing. `statuses` gives those of the findings that break an invariant.
fn standings(invariants: &Tallies, statuses: impl Fn(&str, &Tally) -> Vec<Status>) -> String {
    let entry = |(name, tally): (&Name, &Tally)| {
        let standing = Standing::of(tally, &statuses(name, tally));
        let is_unjudged = matches!(standing, Standing::PartlyJudged | Standing::NotJudged);
        (standing, if is_unjudged { format!("{name} ({})", standing.unjudged(tally)) } else { name.to_string() })
    };
    let groups = invariants.iter().map(entry).into_group_map().into_iter().sorted();
    groups.map(|(standing, names)| format!("  {}: {}", standing.label(), names.join(", "))).join("\n")
}

pub(crate) fn trace_summary(invariants: &Tallies) -> String {
    standings(invariants, |_, tally| Vec::from_iter((tally.failures > 0).then_some(Status::New)))
}

pub(crate) fn world_summary(world: &WorldRun, findings: &[(PathBuf, Finding)]) -> String {
    let own: Vec<_> = findings
        .iter()
        .map(|(_, finding)| finding)
        .filter(|finding| finding.engine.key() == world.engine.key())
        .collect();
    let statuses = |name: &str, _: &Tally| {
        own.iter().filter(|finding| finding.invariants().contains(name)).map(|finding| finding.status).collect()
    };
    let (label, edges, ticks) = (world.engine.label(), grouped(world.edges), grouped(world.ticks));
    let mut text = format!("{label}: {edges} edges and {ticks} ticks in {:.1} s", world.seconds);
    if !world.invariants.is_empty() {
        text += &format!("\n{}", standings(&world.invariants, statuses));
    }
    for line in coverage_lines(world) {
        text += &format!("\n  {line}");
    }
    if world.is_mostly_idle() {
        let percent = 100 * world.idle_events / world.events;
        text += &format!("\n  note: {percent}% of the events did nothing; check what the world line promises");
    }
    if world.unexamined > 0 {
        let failures = counted(world.unexamined as usize, "failure");
        text += &format!("\n  note: {failures} fitted no finding, and there was no time to shrink more");
    }
    if world.lost_processes > 0 {
        text += &format!(
            "\n  note: the engine's process had to be replaced {}",
            counted(world.lost_processes as usize, "time")
        );
    }
    text
}

/// What a campaign did besides exploring.
pub(crate) fn campaign_summary(record: &Record) -> Vec<String> {
    let fuzzed = record.fuzz.iter().map(|target| {
        format!("fuzz target {}: {} inputs in {:.0} s", target.target, grouped(target.inputs), target.seconds)
    });
    let canary = record.canary.iter().map(|canary| {
        let result = if canary.found { "found" } else { "NOT FOUND, so this run proves nothing," };
        format!("canary {} +{}: {result} in {:.2} s", canary.world, canary.fault, canary.seconds)
    });
    fuzzed.chain(canary).chain(record.left_out.iter().map(|what| format!("left out: {what}"))).collect()
}
