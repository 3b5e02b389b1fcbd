//! File names made from text that an engine gave.

use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::engine::Subject;

/// An engine's text as a safe part of a file name.
pub(super) fn slug(text: &str) -> String {
    let words =
        text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').filter(|word| !word.is_empty());
    let slug: String = words.map(str::to_ascii_lowercase).join("-").chars().take(40).collect();
    if slug.is_empty() || slug.starts_with("planted") { format!("x{slug}") } else { slug }
}

impl Subject {
    /// Its own, and safe as the name of a file.
    pub(crate) fn file_name(&self) -> String {
        format!("{}-{}", slug(&self.name), short_hash(&self.key()))
    }
}

pub(crate) fn short_hash(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..4])
}
