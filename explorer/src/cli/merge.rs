//! `jostle merge`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::Exit;
use super::options::ReportsOption;
use super::report::publish;
use crate::report::Rebuild;
use crate::store::{Reports, merge};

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
    pub fn run(self) -> Result<Exit> {
        let (into, mut exit) = (self.reports.folder(), Exit::Clean);
        into.prepare()?;
        for folder in &self.folders {
            for error in merge(&Reports::at(folder), &into).unwrap_or_else(|error| vec![error]) {
                exit = Exit::trouble(&error);
            }
        }
        publish(&into, Rebuild::Changed)?;
        Ok(exit)
    }
}
