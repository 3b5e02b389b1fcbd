//! Splits and quotes commands as this system's shells do.

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

/// The words of `command`. The path of a file is one word, whatever is in it.
pub(crate) fn split(command: &str) -> Result<Vec<String>> {
    if command.contains(['/', '\\']) && Path::new(command).is_file() {
        return Ok(vec![command.into()]);
    }
    let words = if cfg!(windows) { split_on_windows(command) } else { shlex::split(command) };
    words.with_context(|| format!("the command `{command}` has an unclosed quote"))
}

/// A backslash is part of a path, and so is an apostrophe within a word.
fn split_on_windows(command: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for letter in command.chars() {
        match quote {
            Some(open) if letter == open => quote = None,
            None if letter == '"' || letter == '\'' && word.is_none() => {
                quote = Some(letter);
                word.get_or_insert_default();
            }
            None if letter.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(letter),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

/// What [`split`] takes apart again.
pub(crate) fn join(words: &[String]) -> String {
    // Single quotes get through both of Windows' shells, inside double ones.
    let on_windows = |word: &String| match word {
        _ if !word.is_empty() && !word.starts_with('\'') && !word.contains([' ', '\t', '"']) => word.clone(),
        _ if word.contains('\'') => format!("\"{word}\""),
        _ => format!("'{word}'"),
    };
    words.iter().map(|word| if cfg!(windows) { on_windows(word) } else { quoted(word) }).join(" ")
}

/// One word for the user's shell. On Windows it suits both cmd and PowerShell, or where nothing does, PowerShell.
pub(crate) fn quoted(word: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || r"_-./\:+".contains(letter);
    match word {
        _ if !cfg!(windows) => shlex::try_quote(word).map_or_else(|_| word.replace('\0', ""), Into::into),
        _ if !word.is_empty() && word.chars().all(is_plain) => word.into(),
        _ if word.contains(['"', '$', '`', '%']) || word.ends_with('\\') => format!("'{}'", word.replace('\'', "''")),
        _ => format!("\"{word}\""),
    }
}
