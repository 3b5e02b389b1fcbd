//! Small pieces of text that every output shares.

use itertools::Itertools;

use crate::scenario::number::Number;
use crate::store::{Finding, WorldRun};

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
    thousands::Separable::separate_with_commas(&count)
}

/// `1 finding`, `2 findings`
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as u64), if count == 1 { "" } else { "s" })
}

/// Its status and message, and on a second line its explanation.
pub(crate) fn finding_summary(finding: &Finding) -> String {
    let (status, invariant, message) =
        (finding.status.name(), &finding.violation.invariant, &finding.violation.message);
    let explanation = finding.explanation.as_ref().map_or(String::new(), |explanation| format!("\n  {explanation}"));
    format!("{status} {invariant}, {}: {message}{explanation}", counted(finding.scenario.events.len(), "event"))
}

/// What a search of a level covered, a line for each thing to say.
pub(super) fn coverage_lines(world: &WorldRun) -> Vec<String> {
    // Rounded down, so that 100% means all.
    let percent = |share: f64| format!("{}%", (1000.0 * share + 1e-6).floor() / 10.0);
    let mut lines = Vec::new();
    if let Some(ground) = &world.ground {
        let storeys = ground.storeys.iter().filter(|_| ground.storeys.len() > 1).map(|storey| {
            let heights = storey.heights.iter().dedup().map(|&height| Number(height)).join(" to ");
            format!("{} at height {heights}", percent(storey.reached / storey.area))
        });
        let storeys =
            Some(storeys.format(", ").to_string()).filter(|text| !text.is_empty()).map(|text| format!(" ({text})"));
        lines.push(format!("ground reached: {}{}", percent(ground.reached_share()), storeys.unwrap_or_default()));
        lines.extend(ground.unexpected_at.map(|at| {
            format!(
                "reached, though the level seems not to allow it: an area of {}, such as at {at}",
                Number(ground.unexpected_area)
            )
        }));
    }
    lines.extend(
        (!world.not_yet_reached.is_empty()).then(|| format!("not yet reached: {}", world.not_yet_reached.join(", "))),
    );
    lines
}
