//! Plain text for a terminal or a log.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::checks::Tallies;
use crate::store::{Finding, Record, WorldRun, pretty};

/// An engine's text with nothing in it that a terminal would obey.
pub(crate) fn printable(text: &str) -> String {
    text.chars()
        .flat_map(
            |letter| {
                if letter.is_control() && letter != '\n' { letter.escape_default().collect() } else { vec![letter] }
            },
        )
        .collect()
}

/// XML cannot hold a control character or these two, even escaped.
pub(super) fn xml_text(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "?")
}

/// `1,234,567`
pub(crate) fn grouped(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

/// `1 finding`, `2 findings`
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as u64), if count == 1 { "" } else { "s" })
}

/// One word of a shell command.
pub(crate) fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.replace('\0', ""), Into::into)
}

/// `exec` is the user's command for an outside engine, where it is known.
pub(crate) fn replay_command(path: &Path, finding: &Finding, exec: Option<&str>) -> String {
    let path = path.display().to_string();
    let path = quoted(&if path.starts_with('-') { format!("./{path}") } else { path });
    let exec = (!finding.engine.built_in).then(|| format!(" --exec {}", quoted(exec.unwrap_or("YOUR ENGINE"))));
    format!("jostle replay {path}{}", exec.unwrap_or_default())
}

pub(crate) fn checked(invariants: &Tallies) -> String {
    let names = |wanted: fn(u64, u64) -> bool| {
        invariants.iter().filter(|(_, tally)| wanted(tally.exercised, tally.failures)).map(|(name, _)| name).join(", ")
    };
    let rows = [
        ("broken", names(|_, failures| failures > 0)),
        ("held", names(|exercised, failures| exercised > 0 && failures == 0)),
        ("not exercised", names(|exercised, failures| exercised == 0 && failures == 0)),
    ];
    rows.iter().filter(|(_, names)| !names.is_empty()).map(|(label, names)| format!("  {label}: {names}")).join("\n")
}

pub(crate) fn world_summary(world: &WorldRun) -> String {
    let (label, edges, ticks) = (world.engine.label(), grouped(world.edges), grouped(world.ticks));
    let mut text =
        format!("{label}: {edges} edges and {ticks} ticks in {:.1} s\n{}", world.seconds, checked(&world.invariants));
    if world.is_mostly_idle() {
        let percent = 100 * world.idle_events / world.events;
        text += &format!("\n  note: {percent}% of the events did nothing; check what the world line promises");
    }
    text
}

pub(crate) fn finding_summary(finding: &Finding) -> String {
    let (status, invariant, message) =
        (finding.status.name(), &finding.violation.invariant, &finding.violation.message);
    format!("{status} {invariant}, {}: {message}", counted(finding.scenario.events.len(), "event"))
}

pub(crate) fn test_failure(failing: &[(PathBuf, Finding)]) -> String {
    let one = |(path, finding): &(PathBuf, Finding)| {
        format!("{}\n{}\n{}", finding_summary(finding), path.display(), pretty(&finding.scenario))
    };
    printable(&format!("Jostle has {}:\n\n{}", counted(failing.len(), "finding"), failing.iter().map(one).join("\n")))
}

/// What a campaign did besides exploring.
pub(crate) fn campaign_summary(record: &Record) -> Vec<String> {
    let fuzzed = record.fuzz.iter().map(|target| {
        let artifacts = target.artifacts.iter().map(|path| format!("\n  failed on {}", path.display())).join("");
        format!(
            "fuzz target {}: {} inputs in {:.0} s{artifacts}",
            target.target,
            grouped(target.inputs),
            target.seconds
        )
    });
    let canary = record.canary.iter().map(|canary| {
        let result = if canary.found { "found" } else { "NOT FOUND, so this run proves nothing," };
        format!("canary {} +{}: {result} in {:.2} s", canary.world, canary.fault, canary.seconds)
    });
    fuzzed.chain(canary).chain(record.left_out.iter().map(|what| format!("left out: {what}"))).collect()
}
