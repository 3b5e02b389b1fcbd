//! `jostle explore`

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::Exit;
use super::options::{EngineOptions, LimitsOption, ReportsOption, duration, log_to_file};
use super::progress::Progress;
use super::report::publish;
use super::supervise::{Supervision, supervise};
use crate::drive::{DRAWN_EDGES, Explorer, Outcome, Run};
use crate::engine::{Catalog, Source};
use crate::report::{Rebuild, campaign_summary, counted, finding_summary, replay_command, world_summary};
use crate::search::Strategy;
use crate::store::{Record, Shard, pretty};

/// Search an engine for bugs, shrink them and save them
#[derive(Args)]
#[command(after_help = "\
Examples:
  jostle explore arena --for 10m
  jostle explore --exec 'python3 adapter.py' --seed 1 --edges 20000")]
pub(super) struct Explore {
    /// A built-in world (see `jostle list worlds`) [default: arena]
    #[arg(value_name = "ENGINE", conflicts_with = "exec")]
    world: Option<String>,
    #[command(flatten)]
    search: SearchOptions,
    /// Stop at the first finding that is not known
    #[arg(long)]
    first: bool,
}

/// What `explore` and `campaign` share.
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
    strategy: Strategy,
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
    pub fn explorer(&self, mut source: Source) -> Result<Explorer> {
        let (reports, limits) = (self.reports.folder(), self.limits.read()?.unwrap_or_default());
        source.log = log_to_file(&reports);
        let Self { time, edges, seed, strategy, drawn_edges, .. } = *self;
        let explorer = Explorer {
            time,
            edges,
            seed,
            strategy,
            drawn_edges,
            reports,
            limits,
            shard: self.shard.unwrap_or_default(),
            ..Explorer::new(source)
        };
        Ok(explorer.jobs(self.jobs()))
    }

    pub fn jobs(&self) -> usize {
        self.jobs.map_or_else(Explorer::default_jobs, usize::from)
    }

    /// Ends the run, writes the pages and prints the summary.
    pub fn conclude(&self, mut run: Run) -> Result<Exit> {
        let finished = run.finish();
        let outcome = Outcome::of(run.record, &run.reports)?;
        let published = publish(&run.reports, Rebuild::Changed);
        self.summarise(&outcome);
        if !self.json && published.is_ok() {
            say!("\ndashboard: {}", run.reports.root.join("index.html").display());
        }
        finished.and(published).map(|_| Exit::violation_if(!outcome.is_clean()))
    }

    fn summarise(&self, outcome: &Outcome) {
        let replay = |path, finding| replay_command(path, finding, self.engine.exec.as_deref());
        if self.json {
            let findings = outcome
                .findings
                .iter()
                .map(|(path, finding)| json!({"path": path, "replay": replay(path, finding), "finding": finding}));
            return say!(
                "{}",
                pretty(&json!({"run": outcome.record, "findings": findings.collect::<Vec<_>>()})).trim_end()
            );
        }
        outcome.record.worlds.iter().for_each(|world| say!("{}", world_summary(world)));
        campaign_summary(&outcome.record).iter().for_each(|line| say!("{line}"));
        say!("\n{} with seed {}", counted(outcome.findings.len(), "finding"), outcome.record.seed);
        for (path, finding) in &outcome.findings {
            say!("\n{}\n  {}", finding_summary(finding), replay(path, finding));
        }
    }
}

impl Explore {
    pub fn run(self, catalog: &Catalog, supervision: &Supervision) -> Result<Exit> {
        let reports = self.search.reports.folder();
        let Some(id) = supervision.enter() else { return supervise(&reports, &Record::new_id()) };
        let source = self.search.engine.source(catalog, self.world.as_deref().unwrap_or_default())?;
        source.notes.iter().filter(|_| !supervision.restarted).for_each(|note| remark!("note: {note}"));
        let explorer = Explorer { stops_at_first: self.first, ..self.search.explorer(source)? };
        let record = if supervision.restarted {
            Record::read(Record::path(&reports, &id))?
        } else {
            explorer.new_record(id, "explore")
        };
        let mut run = Run::new(reports.clone(), record)?;
        run.is_supervised = true;
        let time = explorer.time_limit().map(|time| time.saturating_sub(Duration::from_secs_f64(run.record.seconds)));
        let mut progress = Progress::new(explorer.time_limit(), explorer.edges);
        run.search(&Explorer { time, ..explorer }, supervision.restarted, &mut progress)?;
        drop(progress);
        self.search.conclude(run)
    }
}
