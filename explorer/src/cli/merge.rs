//! `jostle merge`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::options::ReportsOption;
use super::verdict::{show, with_step_summary};
use crate::report::{Grade, Rebuild, publish};
use crate::store::{Latest, Reports, merge};

/// Join reports folders, such as those of shards; any order and any repetition give the same result
#[derive(Args)]
#[command(after_help = "Example:\n  jostle merge shards/* --reports reports")]
pub(super) struct Merge {
    /// The folders to take from; they are left as they are
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    #[command(flatten)]
    reports: ReportsOption,
}

impl Merge {
    pub fn run(self) -> Result<Grade> {
        let (into, sources) = (self.reports.folder(), self.folders.iter().map(Reports::at).collect::<Vec<_>>());
        into.prepare()?;
        let latest = merge(&sources, &into)
            .unwrap_or_else(|error| Latest { errors: vec![format!("{error:#}")], ..Latest::default() });
        let published = with_step_summary(&into, publish(&into, Some(latest), Rebuild::Changed)?)?;
        Ok(show(&published, Some(&into), false))
    }
}
