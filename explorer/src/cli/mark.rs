//! `jostle mark`

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::Exit;
use crate::store::{Reports, Status};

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
    pub fn run(self) -> Result<Exit> {
        let (status, mut exit) =
            (if let Choice::Known = self.status { Status::Known } else { Status::New }, Exit::Clean);
        for path in super::replay::findings_in(&self.paths)? {
            // A fixed one stays a regression test, unless it is named by itself.
            let is_named = self.paths.contains(&path);
            let mark = |old: Status| if old == Status::Fixed && !is_named { old } else { status };
            match Reports::amend(&path, |finding| finding.status = mark(finding.status)) {
                Ok(finding) => say!("{} is {}", path.display(), finding.status.name()),
                Err(error) => exit = Exit::trouble(&error),
            }
        }
        Ok(exit)
    }
}
