//! `jostle report`

use anyhow::Result;
use clap::Args;

use super::options::{EngineOptions, ReportsOption};
use super::replays::Replays;
use super::verdict::{show, with_step_summary};
use crate::engine::{CancelToken, Catalog};
use crate::report::{Grade, Rebuild, publish};
use crate::store::{Finding, RunResult, pretty};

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

impl Report {
    pub fn run(self, catalog: &Catalog) -> Result<Grade> {
        let reports = self.reports.folder();
        reports.must_exist()?;
        // Traces are not tracked, so a fresh checkout has findings without them.
        let options = EngineOptions::default();
        let mut replays = Replays::new(catalog, &options, CancelToken::default());
        for path in reports.finding_paths()? {
            if let Ok(finding) = Finding::read(&path)
                && finding.engine.built_in
                && !RunResult::path(&reports, &finding.id).exists()
                && let Ok(replayer) = replays.replayer((&path, &finding), true)
                && let Ok(replay) = replayer.replay(&finding, &finding.limits)
            {
                // Its page says so if there is none.
                replay.recording.save(&reports, &finding.id).ok();
            }
        }
        let published = with_step_summary(&reports, publish(&reports, None, Rebuild::All)?)?;
        if self.json {
            say!("{}", pretty(&published.overview).trim_end());
        }
        Ok(show(&published, Some(&reports), self.json))
    }
}
