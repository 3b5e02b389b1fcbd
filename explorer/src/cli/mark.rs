//! `jostle mark`

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use super::replays::findings_in;
use super::verdict::show;
use crate::report::{Grade, Rebuild, publish};
use crate::store::{Finding, Reports, Status};

/// Mark findings known, so that they do not fail a run, or new again
#[derive(Args)]
#[command(after_help = "Example:\n  jostle mark known reports/findings/arena-stuck-1a2b3c4d.json")]
pub(super) struct Mark {
    #[arg(value_enum, ignore_case = true)]
    status: Choice,
    /// Finding files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

/// Only a replay can say that a finding is fixed or flaky.
#[derive(Clone, Copy, ValueEnum)]
enum Choice {
    Known,
    New,
}

impl Mark {
    pub fn run(self) -> Result<Grade> {
        let status = if let Choice::Known = self.status { Status::Known } else { Status::New };
        let (paths, mut grade) = (findings_in(&self.paths)?, Grade::Passed);
        ensure!(!paths.is_empty(), "there is no finding to mark");
        for path in &paths {
            let mark = |finding: &mut Finding| {
                // A fixed one stays a regression test, unless it is named by itself.
                if finding.status != Status::Fixed || self.paths.contains(path) {
                    finding.set_status(status);
                }
            };
            match Finding::amend(path, mark) {
                Ok(finding) => say!("{} is {}", path.display(), finding.status.name()),
                Err(error) => grade = Grade::of_error(&error),
            }
        }
        for reports in paths.iter().filter_map(|path| Reports::holding(path)).collect::<BTreeSet<_>>() {
            let published = publish(&reports, None, Rebuild::Changed)?;
            // In a fresh checkout no run has left a verdict for this to change.
            if !published.evidence.records.is_empty() || published.overview.verdict.grade == Grade::Failed {
                grade = grade.max(show(&published, Some(&reports), false));
            }
        }
        Ok(grade)
    }
}
