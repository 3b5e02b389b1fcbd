//! Small pieces of text that every output shares.

use std::path::Path;

use crate::store::Finding;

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

/// One word of a shell command.
pub(crate) fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.replace('\0', ""), Into::into)
}

/// `exec` has the user's options for an outside engine, where they are known.
pub(crate) fn replay_command(path: &Path, finding: &Finding, exec: Option<&str>) -> String {
    let path = path.display().to_string();
    let path = quoted(&if path.starts_with('-') { format!("./{path}") } else { path });
    let exec = (!finding.engine.built_in).then(|| format!(" {}", exec.unwrap_or("--exec 'YOUR ENGINE'")));
    format!("jostle replay {path}{}", exec.unwrap_or_default())
}

/// Its status and message, and on a second line its explanation.
pub(crate) fn finding_summary(finding: &Finding) -> String {
    let (status, invariant, message) =
        (finding.status.name(), &finding.violation.invariant, &finding.violation.message);
    let explanation = finding.explanation.as_ref().map_or(String::new(), |explanation| format!("\n  {explanation}"));
    format!("{status} {invariant}, {}: {message}{explanation}", counted(finding.scenario.events.len(), "event"))
}
