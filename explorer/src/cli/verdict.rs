//! Shows the verdict on a folder: on the terminal, in a GitHub Actions step, and as the exit status.

use std::fs::File;
use std::io::Write;

use anyhow::{Context, Result};

use crate::report::{Grade, Published, Rebuild, publish};
use crate::store::Reports;

impl Grade {
    pub(super) fn failed_if(is_broken: bool) -> Self {
        if is_broken { Self::Failed } else { Self::Passed }
    }

    /// Prints `error`, and goes on.
    pub(super) fn of_error(error: &anyhow::Error) -> Self {
        remark!("error: {error:#}");
        Self::Incomplete
    }
}

/// Adds the summary to that of a GitHub Actions step. If it cannot, the other outputs say so.
pub(super) fn with_step_summary(reports: &Reports, published: Published) -> Result<Published> {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return Ok(published);
    };
    let summary = published.overview.markdown()?;
    let added =
        File::options().append(true).create(true).open(&path).and_then(|mut file| file.write_all(summary.as_bytes()));
    let Err(error) = added.with_context(|| format!("cannot write {}", path.display())) else { return Ok(published) };
    let mut latest = published.evidence.latest;
    latest.errors.push(format!("{error:#}"));
    publish(reports, Some(latest), Rebuild::Changed)
}

/// Prints the errors, and unless the output is JSON the verdict. `reports` is the folder to point to, if there is one.
pub(super) fn show(published: &Published, reports: Option<&Reports>, is_json: bool) -> Grade {
    let verdict = &published.overview.verdict;
    for error in &verdict.errors {
        remark!("error: {error}");
    }
    if !is_json {
        say!("{}", verdict.headline);
        for failure in verdict.failures.iter().filter(|_| reports.is_some()) {
            say!("  {failure}");
        }
        if let Some(reports) = reports {
            say!("dashboard: {}", reports.root.join("index.html").display());
        }
    }
    verdict.grade
}
