//! Joins one reports folder into another.

use anyhow::{Error, Result};

use super::{Finding, Record, Recording, Reports, TreeHead, file_stem};

/// Gives the files that could not be read. They are left out, and all the rest is merged.
pub(crate) fn merge(from: &Reports, into: &Reports) -> Result<Vec<Error>> {
    from.must_exist()?;
    let mut unread = Vec::new();
    for path in from.finding_paths()? {
        match Finding::read(&path) {
            Ok(finding) => _ = into.add(&file_stem(&path), finding, Some(&Recording::load(from, &file_stem(&path))))?,
            Err(error) => unread.push(error),
        }
    }
    for path in Record::paths(from)? {
        let is_further = |record: &Record| {
            let old = Record::read(Record::path(into, &record.id));
            old.map_or(!Record::path(into, &record.id).exists(), |old| {
                (record.seconds, record.complete) > (old.seconds, old.complete)
            })
        };
        match Record::read(&path) {
            Ok(record) if is_further(&record) => record.save(into)?,
            Ok(_) => {}
            Err(error) => unread.push(error),
        }
    }
    unread.extend(TreeHead::all(from).iter().filter_map(|(folder, head)| head.copy(folder, into).err()));
    Ok(unread)
}
