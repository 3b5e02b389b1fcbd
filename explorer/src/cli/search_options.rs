//! What `explore` and `campaign` share.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::options::{EngineOptions, LimitsOption, ReportsOption, duration, log_to_file};
use super::verdict::{show, with_step_summary};
use crate::drive::{DRAWN_EDGES, Hung, Run, Settings};
use crate::engine::Source;
use crate::report::{Grade, campaign_summary, counted, finding_summary, world_summary};
use crate::search::Strategy;
use crate::store::{Record, Shard, pretty};

#[derive(Args)]
pub(super) struct SearchOptions {
    #[command(flatten)]
    pub engine: EngineOptions,
    /// How long to search, such as 30s or 8h
    #[arg(long = "for", value_name = "TIME", value_parser = duration)]
    pub time: Option<Duration>,
    /// How many edges to grow: a budget that does not depend on the clock
    #[arg(long, value_name = "N")]
    pub edges: Option<u64>,
    /// The same seed and edges give the same findings [default: a new one]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// How many engines to run at once [default: one a core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
    /// Take share I of N of the seed's trees
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// How to pick what to try next
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub strategy: Strategy,
    /// How many edges of each world to keep for the page of the tree
    #[arg(long, value_name = "N", default_value_t = DRAWN_EDGES)]
    drawn_edges: u64,
    #[command(flatten)]
    pub limits: LimitsOption,
    #[command(flatten)]
    pub reports: ReportsOption,
    /// Print the summary as JSON
    #[arg(long)]
    pub json: bool,
}

impl SearchOptions {
    pub fn new_record(&self, command: &str) -> Record {
        Record::new(command, self.seed.unwrap_or_else(Record::new_seed), self.shard.unwrap_or_default())
    }

    pub fn settings(&self, mut source: Source) -> Result<Settings> {
        source.log = log_to_file(&self.reports.folder());
        let Self { time, edges, strategy, drawn_edges, .. } = *self;
        let limits = self.limits.read()?.unwrap_or_default();
        Ok(Settings { time, edges, jobs: self.jobs(), strategy, limits, drawn_edges, ..Settings::new(source) })
    }

    pub fn jobs(&self) -> usize {
        self.jobs.map_or_else(Settings::default_jobs, usize::from)
    }

    /// Ends the run with the `result` of its work, and prints the summary and the verdict.
    pub fn conclude(&self, run: Run, result: Result<()>) -> Result<Grade> {
        let result = match result {
            // The supervisor goes on with the run.
            Err(error) if error.is::<Hung>() => return Err(error),
            result => result,
        };
        let (reports, seed) = (run.reports.clone(), run.record.seed);
        let published = with_step_summary(&reports, run.finish(result)?)?;
        let (evidence, findings) = (&published.evidence, published.evidence.findings_to_show());
        let replay = |path: &PathBuf, finding| evidence.replay_command(&reports, path, finding).to_string();
        if self.json {
            let findings = findings
                .iter()
                .map(|(path, finding)| json!({"path": path, "replay": replay(path, finding), "finding": finding}));
            let (run, verdict) = (evidence.runs().pop(), &published.overview.verdict.headline);
            say!(
                "{}",
                pretty(&json!({"verdict": verdict, "run": run, "findings": findings.collect::<Vec<_>>()})).trim_end()
            );
            return Ok(show(&published, None, true));
        }
        for record in evidence.runs() {
            for world in record.worlds.iter().filter(|world| world.moves.is_some()) {
                say!("{}", world_summary(world, &evidence.findings));
            }
            for line in campaign_summary(record) {
                say!("{line}");
            }
        }
        say!("\n{} with seed {seed}\n", counted(findings.len(), "finding"));
        for (path, finding) in &findings {
            say!("{}\n  {}\n", finding_summary(finding), replay(path, finding));
        }
        Ok(show(&published, Some(&reports), false))
    }
}
