//! `jostle limits`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::options::{LimitsOption, WorldOption};
use crate::checks::propose;
use crate::engine::Check;
use crate::report::Grade;
use crate::store::pretty;

/// Propose limits under which traces that you call good pass, as a file for --limits
#[derive(Args)]
#[command(after_help = "Example:\n  jostle limits good/*.jsonl > limits.json")]
pub(super) struct Limits {
    /// Recordings of behaviour that you intend
    #[arg(required = true, value_name = "TRACE")]
    traces: Vec<PathBuf>,
    #[command(flatten)]
    limits: LimitsOption,
    #[command(flatten)]
    world: WorldOption,
}

impl Limits {
    pub fn run(self) -> Result<Grade> {
        let mut checks = self.limits.read()?.unwrap_or_default();
        for path in &self.traces {
            ensure!(
                path.is_file() || !path.exists() && path != "-",
                "{} must be a file, since it is read many times",
                path.display()
            );
            propose(&|| self.world.open(path), &mut checks)?;
        }
        for (invariant, _) in checks.iter().filter(|(_, check)| **check == Check::On(false)) {
            remark!("note: `{invariant}` is off, so nothing of its kind will be found");
        }
        say!("{}", pretty(&checks).trim_end());
        Ok(Grade::Passed)
    }
}
