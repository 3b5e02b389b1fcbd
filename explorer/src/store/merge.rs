//! Joins reports folders into one.

use anyhow::Result;
use itertools::Itertools;

use super::finding::Finding;
use super::finding_set::{Arrival, FindingSet};
use super::folder::Reports;
use super::latest::Latest;
use super::record::Record;
use super::recording::Recording;
use super::tree::StoredTree;

/// What cannot be read is left out and noted in the result, and all the rest is merged.
pub(crate) fn merge(sources: &[Reports], into: &Reports) -> Result<Latest> {
    let mut findings = FindingSet::open(into)?;
    let before = Latest::read(into, &Record::read_all(into)?.0);
    let mut latest = Latest { is_merge: true, ..Latest::default() };
    for source in sources {
        if let Err(error) = take(source, into, &mut findings, &mut latest) {
            latest.errors.push(format!("{error:#}"));
        }
    }
    let records = Record::read_all(into)?.0;
    findings.reopen_seen(&records);
    findings.save()?;

    // Shards may come in several merges, and one that was run again replaces its first try.
    let brought = latest.among(&records);
    let earlier = before.among(&records).into_iter().filter(|old| brought.iter().any(|new| new.is_of_same_run(old)));
    let runs =
        brought.iter().copied().chain(earlier).sorted_by_key(|record| std::cmp::Reverse(record.started)).collect_vec();
    let is_replaced = |place: usize| {
        runs[..place].iter().any(|later| later.is_of_same_run(runs[place]) && later.shard == runs[place].shard)
    };
    latest.runs =
        (0..runs.len()).filter(|&place| !is_replaced(place)).map(|place| runs[place].id.clone()).sorted().collect();
    Ok(latest)
}

fn take(from: &Reports, into: &Reports, findings: &mut FindingSet, latest: &mut Latest) -> Result<()> {
    from.must_exist()?;
    for path in from.finding_paths()? {
        match Finding::read(&path) {
            Ok(finding) => {
                let recording = Recording::load(from, &finding.id);
                findings.add(finding, recording, Arrival::Merged);
            }
            Err(error) => latest.errors.push(error.to_string()),
        }
    }
    let (records, unread) = Record::read_all(from)?;
    let own = Latest::read(from, &records);
    if own.among(&records).is_empty() {
        latest.errors.push(format!("{} has no run on record", from.root.display()));
    }
    latest.runs.extend(own.runs);
    latest.errors.extend(own.errors.into_iter().chain(unread));
    for record in &records {
        let path = Record::path(into, &record.id);
        let progress = |record: &Record| (record.seconds, record.complete);
        if Record::read(&path).map_or(!path.exists(), |old| progress(record) > progress(&old)) {
            record.save(into)?;
        }
    }
    for tree in StoredTree::all(from) {
        latest.errors.extend(tree.copy(into).err().map(|error| format!("{error:#}")));
    }
    Ok(())
}
