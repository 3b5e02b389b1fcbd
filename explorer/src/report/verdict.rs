//! The verdict on a reports folder. It is worked out here alone: the exit status and every output only show it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::command::Command;
use super::words::counted;
use crate::checks::Invariant;
use crate::engine::Subject;
use crate::store::{Finding, Latest, Record, Reports, Status, WorldRun, invocation_of};

/// All that the verdict depends on.
pub(crate) struct Evidence {
    pub findings: Vec<(PathBuf, Finding)>,
    /// From the oldest.
    pub records: Vec<Record>,
    pub latest: Latest,
    /// One of the latest runs is still going.
    is_running: bool,
    /// Why each file that could not be read could not.
    pub unread: Vec<String>,
    /// Why each output that could not be written could not.
    pub unwritten: Vec<String>,
}

/// The exit status. Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Grade {
    Passed,
    /// An invariant is broken.
    Failed,
    /// Jostle could not do all of its job.
    Incomplete,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Verdict {
    pub grade: Grade,
    #[serde(rename = "verdict")]
    pub headline: String,
    /// What failed, other than findings.
    pub failures: Vec<String>,
    /// What could not be done.
    pub errors: Vec<String>,
}

impl Evidence {
    /// `latest` stands in for the folder's own, which another run may have changed since.
    pub fn read(reports: &Reports, latest: Option<Latest>) -> Result<Self> {
        let read = |path: PathBuf| Finding::read(&path).map(|finding| (path, finding));
        let (findings, unread): (Vec<_>, Vec<_>) = reports.finding_paths()?.into_iter().map(read).partition_result();
        let (records, unread_records) = Record::read_all(reports)?;
        let latest = latest.unwrap_or_else(|| Latest::read(reports, &records));
        Ok(Self {
            is_running: latest.among(&records).iter().any(|record| record.is_running(reports)),
            unread: unread.iter().map(ToString::to_string).chain(unread_records).collect(),
            unwritten: Vec::new(),
            findings,
            records,
            latest,
        })
    }

    pub fn runs(&self) -> Vec<&Record> {
        self.latest.among(&self.records)
    }

    /// An engine with planted faults counts only while it is the one that was last run.
    pub fn is_current(&self, engine: &Subject) -> bool {
        let was_run =
            || self.runs().iter().flat_map(|record| &record.worlds).any(|world| world.engine.key() == engine.key());
        engine.faults.is_empty() || was_run()
    }

    pub fn fails(&self, finding: &Finding) -> bool {
        finding.status.is_open() && self.is_current(&finding.engine)
    }

    pub fn replay_command(&self, reports: &Reports, path: &Path, finding: &Finding) -> Command {
        Command::new("replay", (path, Some(reports)), &finding.engine, invocation_of(&self.records, &finding.engine))
    }

    /// The findings that the latest runs met, and all others that fail.
    pub fn findings_to_show(&self) -> Vec<(PathBuf, Finding)> {
        let met: Vec<_> = self.runs().into_iter().flat_map(Record::findings).collect();
        let is_shown = |finding: &Finding| self.fails(finding) || finding.ids().any(|id| met.contains(&id));
        self.findings.iter().filter(|(_, finding)| is_shown(finding)).cloned().collect()
    }

    pub fn verdict(&self) -> Verdict {
        let count = |status| {
            let is_counted = |finding: &Finding| finding.status == status && self.is_current(&finding.engine);
            let count = self.findings.iter().filter(|(_, finding)| is_counted(finding)).count();
            (count > 0).then(|| counted(count, &format!("{} finding", status.name())))
        };
        let failures = self.failures();
        let others = (!failures.is_empty()).then(|| counted(failures.len(), "other failure"));
        let broken: Vec<_> = [count(Status::New), count(Status::Flaky), others].into_iter().flatten().collect();
        let mut errors = self.errors();
        // A failure may be the very reason that little was checked.
        if broken.is_empty() && errors.is_empty() {
            errors.extend(self.unchecked());
        }
        let grade = match (errors.is_empty(), broken.is_empty()) {
            (true, true) => Grade::Passed,
            (true, false) => Grade::Failed,
            (false, _) => Grade::Incomplete,
        };
        let first_error = errors.first().and_then(|error| error.lines().next()).map(String::from);
        let more = (errors.len() > 1).then(|| counted(errors.len() - 1, "more error"));
        let mut headline = match grade {
            Grade::Passed => format!(
                "Passed: no invariant is broken{}",
                count(Status::Known).map_or(String::new(), |known| format!(", apart from {known}"))
            ),
            _ if self.is_running && broken.is_empty() && errors.len() == 1 => {
                "Not finished: the run is still going".into()
            }
            _ => format!("Failed: {}", broken.into_iter().chain(first_error).chain(more).join("; ")),
        };
        if let Some(run) = self.runs().into_iter().find(|record| record.cut_short) {
            headline += &format!(" (the run was cut short after {:.0} s)", run.seconds);
        }
        Verdict { grade, headline, failures, errors }
    }

    fn failures(&self) -> Vec<String> {
        let mut failures = Vec::new();
        for record in self.runs() {
            failures.extend(record.failures.iter().cloned());
            for target in &record.fuzz {
                let failed = |path: &PathBuf| format!("the fuzz target {} failed on {}", target.target, path.display());
                failures.extend(target.artifacts.iter().map(failed));
            }
            if let Some(canary) = record.canary.as_ref().filter(|canary| !canary.found) {
                failures.push(format!("the canary, {} in {}, was not found", canary.fault, canary.world));
            }
        }
        failures
    }

    fn errors(&self) -> Vec<String> {
        let runs = self.runs();
        let unfinished = runs.iter().find(|record| !record.complete).map(|record| match self.is_running {
            true => "the run is still going".into(),
            false => format!("the run {} did not finish", record.id),
        });
        let own = runs.iter().flat_map(|record| &record.errors).chain(&self.latest.errors);
        let errors = own.chain(&self.unread).chain(&self.unwritten).cloned();
        errors.chain(unfinished).chain(self.missing_shards()).unique().collect()
    }

    fn missing_shards(&self) -> Vec<String> {
        let runs = self.runs().into_iter().filter(|_| self.latest.is_merge);
        let by_count = runs.map(|record| (u64::from(record.shard.count), record.shard.stream(0))).into_group_map();
        let missing = |(count, present): (u64, Vec<u64>)| {
            let first = (1..=count).find(|index| !present.contains(&(index % count)))?;
            Some(match count - present.iter().unique().count() as u64 {
                1 => format!("shard {first}/{count} is missing"),
                absent => format!("shard {first}/{count} and {} more are missing", absent - 1),
            })
        };
        by_count.into_iter().sorted().filter_map(missing).collect()
    }

    /// Why the latest runs prove nothing, if they do not.
    fn unchecked(&self) -> Vec<String> {
        let mut reasons = Vec::new();
        for record in self.runs() {
            let searched = record.worlds.iter().filter(|world| world.moves.is_some() || world.edges > 0);
            reasons.extend(searched.clone().filter_map(unchecked_search));
            let has_run = if record.command == "replay" { !record.worlds.is_empty() } else { searched.count() > 0 };
            reasons.extend((!has_run).then(|| "nothing was checked, since no engine was run".into()));
        }
        reasons.extend(self.runs().is_empty().then(|| "nothing has been checked yet".into()));
        reasons
    }
}

fn unchecked_search(world: &WorldRun) -> Option<String> {
    let is_about_bodies =
        |name: &str| Invariant::named(name).is_none_or(|own| (own as usize) < Invariant::Crash as usize);
    let has_checked = world.invariants.iter().any(|(name, tally)| tally.exercised > 0 && is_about_bodies(name));
    let label = world.engine.label();
    match world {
        WorldRun { edges: 0, .. } => Some(format!("nothing was checked in {label}: no edge was grown")),
        _ if !has_checked => {
            Some(format!("nothing was checked in {label}: no frame had a body that a check could judge"))
        }
        WorldRun { moves: Some(0), .. } => Some(format!("the search of {label} moved nobody; try `jostle doctor`")),
        _ => None,
    }
}
