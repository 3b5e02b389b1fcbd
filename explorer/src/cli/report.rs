//! `jostle report`

use std::fs::File;
use std::io::Write;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::Exit;
use super::options::{EngineOptions, ReportsOption};
use super::replay::Replays;
use crate::engine::Catalog;
use crate::report::{self, Overview, Rebuild};
use crate::store::{Finding, Recording, Reports, file_stem, pretty};

/// Build the dashboard, the findings' pages, JUnit XML and a Markdown summary again
#[derive(Args)]
#[command(after_help = "Example:\n  jostle report --reports reports")]
pub(super) struct Report {
    #[command(flatten)]
    reports: ReportsOption,
    /// Print what the dashboard shows as JSON
    #[arg(long)]
    json: bool,
}

/// Writes the pages, and adds the summary to that of a GitHub Actions step.
pub(super) fn publish(reports: &Reports, rebuild: Rebuild) -> Result<Overview> {
    let overview = report::publish(reports, rebuild)?;
    if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) {
        let summary = overview.markdown()?;
        let added = File::options()
            .append(true)
            .create(true)
            .open(&path)
            .and_then(|mut file| file.write_all(summary.as_bytes()));
        added.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(overview)
}

impl Report {
    pub fn run(self, catalog: &Catalog) -> Result<Exit> {
        let reports = self.reports.folder();
        reports.must_exist()?;
        // Traces are not tracked, so a fresh checkout has findings without them.
        let options = EngineOptions::default();
        let mut replays = Replays::new(catalog, &options, None);
        for path in
            reports.finding_paths()?.iter().filter(|path| !Recording::paths(&reports, &file_stem(path))[0].exists())
        {
            let finding = Finding::read(path).ok().filter(|finding| finding.engine.built_in);
            let recording = finding.and_then(|finding| replays.record(&finding).ok());
            recording.map_or(Ok(()), |recording| recording.save(&reports, &file_stem(path)))?;
        }
        let overview = publish(&reports, Rebuild::All)?;
        match self.json {
            true => say!("{}", pretty(&overview).trim_end()),
            false => say!("{}\ndashboard: {}", overview.verdict, reports.root.join("index.html").display()),
        }
        ensure!(overview.unread.is_empty(), "{}", overview.unread.join("\nerror: "));
        Ok(Exit::Clean)
    }
}
