//! `jostle check`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::options::{LimitsOption, WorldOption};
use crate::report::Grade;
use crate::report::{counted, trace_summary};
use crate::store::pretty;

/// Check traces and tables that any program recorded
#[derive(Args)]
#[command(after_help = "Example:\n  jostle check monday.jsonl tuesday.jsonl --limits limits.json")]
pub(super) struct Check {
    /// JSON Lines, or a table of frame, id, x and y (CSV or Jülich text), perhaps gzipped; `-` is standard input
    #[arg(required = true, value_name = "TRACE")]
    traces: Vec<PathBuf>,
    #[command(flatten)]
    limits: LimitsOption,
    #[command(flatten)]
    world: WorldOption,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

impl Check {
    pub fn run(self) -> Result<Grade> {
        let (limits, mut exit, mut results) = (self.limits.read()?.unwrap_or_default(), Grade::Passed, Vec::new());
        for path in &self.traces {
            let judgement = match self.world.open(path).and_then(|trace| trace.judge(&limits)) {
                Ok(judgement) => judgement,
                Err(error) => {
                    exit = Grade::of_error(&error);
                    results.push(json!({"path": path, "error": format!("{error:#}")}));
                    continue;
                }
            };
            exit = exit.max(Grade::failed_if(!judgement.violations.is_empty()));
            if let Some(line) = judgement.cut_line {
                remark!("note: {}: line {line} was cut short, so the trace is judged up to there", path.display());
            }
            if self.json {
                results.push(json!({"path": path, "result": judgement}));
                continue;
            }
            let (frames, violations) =
                (counted(judgement.frames as usize, "frame"), counted(judgement.violations.len(), "violation"));
            say!("{}: {frames}, {violations}\n{}", path.display(), trace_summary(&judgement.invariants));
            for violation in &judgement.violations {
                say!("{}: {}", violation.invariant, violation.message);
            }
        }
        if self.json {
            say!("{}", pretty(&json!({"traces": results})).trim_end());
        }
        Ok(exit)
    }
}
