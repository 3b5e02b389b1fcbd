//! The findings of one folder, locked while more are added. It keeps one finding for each cause.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::files::write_durably;
use super::finding::{Finding, Status};
use super::folder::Reports;
use super::format::pretty;
use super::record::Record;
use super::recording::Recording;

pub(crate) struct FindingSet<'a> {
    reports: &'a Reports,
    entries: Vec<Entry>,
    /// The files of the findings that were folded into others.
    obsolete: Vec<PathBuf>,
    _lock: File,
}

struct Entry {
    finding: Finding,
    /// Its file, and what that holds.
    stored: Option<(PathBuf, Finding)>,
    /// The frames of the example that it shows, if those on disk are not.
    recording: Option<Recording>,
}

/// How a finding comes to the set.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Arrival {
    /// It has just failed, so it reopens a fixed one.
    Seen,
    /// It is from another folder, which may be out of date.
    Merged,
}

impl<'a> FindingSet<'a> {
    /// Files that cannot be read are left out, and left as they are.
    pub fn open(reports: &'a Reports) -> Result<Self> {
        let lock = reports.lock()?;
        let read = |path: PathBuf| {
            let finding = Finding::read(&path).ok()?;
            Some(Entry { stored: Some((path, finding.clone())), finding, recording: None })
        };
        let entries = reports.finding_paths()?.into_iter().filter_map(read).collect();
        Ok(Self { reports, entries, obsolete: Vec::new(), _lock: lock })
    }

    /// Each with its file, as it was last saved.
    pub fn saved(&self) -> impl Iterator<Item = &(PathBuf, Finding)> {
        self.entries.iter().filter_map(|entry| entry.stored.as_ref())
    }

    fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.entries.iter().map(|entry| &entry.finding)
    }

    /// Gives the id of the finding that now stands for `finding`.
    pub fn add(&mut self, finding: Finding, recording: Recording, arrival: Arrival) -> String {
        self.insert(Entry { finding, stored: None, recording: Some(recording) }, arrival)
    }

    fn insert(&mut self, mut new: Entry, arrival: Arrival) -> String {
        let place_of = |is: &dyn Fn(&Finding) -> bool| self.findings().position(is);
        let (finding, is_untouched) = (&new.finding, new.finding.is_untouched());
        let known = place_of(&|old| old.status == Status::Known && old.covers(finding)).filter(|_| is_untouched);
        let copy = place_of(&|old| old.is_copy_of(finding));
        if let Some(known) =
            known.filter(|_| copy.is_none_or(|copy| self.entries[copy].finding.status == Status::Fixed))
        {
            self.obsolete.extend(new.stored.map(|(path, _)| path));
            return self.entries[known].finding.id.clone();
        }
        let may_fold = |old: &Finding| {
            (is_untouched || old.is_untouched() && finding.status != Status::Known) && old.has_same_cause(finding)
        };
        let same = copy
            .or_else(|| place_of(&|old| old.status.is_open() && may_fold(old)))
            .or_else(|| place_of(&|old| old.status == Status::Fixed && may_fold(old)));
        if let Some(place) = same {
            let old = self.entries.remove(place);
            if arrival == Arrival::Seen && old.finding.status == Status::Fixed {
                new.finding.revision = old.finding.revision + 1;
            }
            let (folded, uncovered) = self.fold(old, new, arrival);
            // It is wider now, and may have the same cause as others.
            let id = self.insert(folded, arrival);
            return uncovered.map_or(id, |part| self.add(part, Recording::default(), arrival));
        }
        let is_covered = |old: &mut Entry| {
            finding.status == Status::Known && old.finding.is_untouched() && finding.covers(&old.finding)
        };
        let covered = self.entries.extract_if(.., is_covered);
        self.obsolete.extend(covered.filter_map(|entry| Some(entry.stored?.0)));
        let id = new.finding.id.clone();
        let place = self.entries.partition_point(|entry| entry.finding.id < id);
        self.entries.insert(place, new);
        id
    }

    fn fold(&mut self, old: Entry, new: Entry, arrival: Arrival) -> (Entry, Option<Finding>) {
        // A merge must give the same ids in any order, and a search keeps the id that it has printed.
        let rank = |entry: &Entry| {
            let is_unsaved = arrival == Arrival::Seen && entry.stored.is_none();
            (is_unsaved, entry.finding.is_untouched(), entry.finding.id.clone())
        };
        let (named, other) = if rank(&old) <= rank(&new) { (old, new) } else { (new, old) };
        let (finding, uncovered) = named.finding.clone().fold(other.finding.clone());
        let recording = match finding.example() == named.finding.example() {
            true => named.recording,
            false => other.recording.or_else(|| Some(Recording::load(self.reports, &other.finding.id))),
        };
        let mut files = named.stored.into_iter().chain(other.stored);
        let stored = files.next();
        self.obsolete.extend(files.map(|(path, _)| path));
        (Entry { finding, stored, recording }, uncovered)
    }

    /// Reopens each fixed finding that one of `records` found anew, in a run that began after the fix.
    pub fn reopen_seen(&mut self, records: &[Record]) {
        for Entry { finding, .. } in &mut self.entries {
            let saw_it = |record: &Record| finding.ids().any(|id| record.opened.contains(id));
            if finding
                .fixed_at
                .is_some_and(|fixed| records.iter().any(|record| record.started > fixed && saw_it(record)))
            {
                finding.set_status(Status::New);
            }
        }
    }

    /// Writes what has changed. Nothing is deleted before all that replaces it is on disk.
    pub fn save(&mut self) -> Result<()> {
        for Entry { finding, stored, recording } in &mut self.entries {
            if stored.as_ref().is_none_or(|(_, old)| old != finding) {
                let path = match stored.take() {
                    // A name that the user gave it stays.
                    Some((path, old)) if old.id == finding.id || path != self.reports.finding_path(&old.id) => path,
                    old => {
                        self.obsolete.extend(old.map(|(path, _)| path));
                        self.reports.unused_finding_path(&finding.id)
                    }
                };
                write_durably(&path, pretty(finding).as_bytes())?;
                *stored = Some((path, finding.clone()));
            }
            if let Some(recording) = recording.take() {
                recording.save(self.reports, &finding.id)?;
            }
        }
        for path in self.obsolete.drain(..) {
            fs::remove_file(&path).with_context(|| format!("cannot delete {}", path.display()))?;
        }
        Ok(())
    }

    /// The file of a finding that has been saved.
    pub fn get(&self, id: &str) -> Option<&(PathBuf, Finding)> {
        self.entries.iter().find(|entry| entry.finding.ids().any(|own| own == id))?.stored.as_ref()
    }
}

impl Finding {
    /// Changes a stored finding, in a reports folder or not.
    pub(crate) fn amend(path: &Path, change: impl FnOnce(&mut Self)) -> Result<Self> {
        let _lock = Reports::holding(path).map(|reports| reports.lock()).transpose()?;
        let old = Self::read(path)?;
        let mut new = old.clone();
        change(&mut new);
        if new != old {
            write_durably(path, pretty(&new).as_bytes())?;
        }
        Ok(new)
    }
}
