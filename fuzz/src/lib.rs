//! What the fuzz targets share.

use std::env;

use jostle::{Catalog, Options, Source};

/// A built-in world, with the planted faults that `JOSTLE_FAULT` lists and the data at `JOSTLE_DATA`.
pub fn world(name: &str) -> Source {
    let mut options = Options::default();
    options.faults.extend(env::var("JOSTLE_FAULT").unwrap_or_default().split_terminator(',').map(Into::into));
    options.data = env::var_os("JOSTLE_DATA").map(Into::into);
    Catalog::built_in().open(name, &options).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        std::process::exit(2)
    })
}

/// `sample` with parts overwritten, deleted or repeated as `edits` say, or else the bytes as they are.
/// Bytes alone would seldom get past a format's first field.
pub fn edited(sample: &[u8], (is_raw, edits): Edits) -> Vec<u8> {
    let mut bytes = if is_raw { Vec::new() } else { sample.to_vec() };
    for (start, length, new) in edits {
        let start = usize::from(start) % (bytes.len() + 1);
        let end = bytes.len().min(start + usize::from(length % 16));
        let part = if length < 224 { new.to_vec() } else { bytes[start..end].repeat(2) };
        bytes.splice(start..end, part);
    }
    bytes
}

/// Whether to leave the sample out, then each edit's start, length and new bytes.
pub type Edits<'a> = (bool, Vec<(u16, u8, &'a [u8])>);
