//! `jostle campaign`

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;

use super::fuzzing::Fuzzing;
use super::progress::Progress;
use super::replays::Replays;
use super::search_options::SearchOptions;
use super::signals::cancel_on_signals;
use super::supervise::{Supervision, supervise};
use crate::drive::{Explorer, RecheckOptions, Run, Settings};
use crate::engine::{Catalog, Options, Source};
use crate::report::Grade;
use crate::store::{Canary, Record, Reports, short_hash};

const DEFAULT_TIME: Duration = Duration::from_secs(3600);

/// Every world and fuzz target gets its turn within this time, so a night that is cut short covers all.
const MAX_ROUND_SECONDS: f64 = 1800.0;

/// The fuzz targets' share of the time. The explorer finds more, so it gets the rest.
const FUZZ_SHARE: f64 = 0.25;

const CANARY_EDGES: u64 = 5000;

/// Replay the saved findings, then share the time between every world and the fuzz targets
#[derive(Args)]
#[command(after_help = "\
It runs for an hour unless told otherwise. After a kill or an interrupt, the same command goes on with it.

Examples:
  jostle campaign --for 8h
  jostle campaign --for 8h --seed 7 --shard 2/8 --reports shards/2")]
pub(super) struct Campaign {
    /// Built-in worlds [default: all, or those that have the given faults]
    #[arg(value_name = "ENGINE", conflicts_with = "exec")]
    worlds: Vec<String>,
    #[command(flatten)]
    search: SearchOptions,
    /// Leave the fuzz targets out
    #[arg(long)]
    no_fuzz: bool,
}

impl Campaign {
    pub fn run(self, catalog: &Catalog, supervision: &Supervision) -> Result<Grade> {
        let reports = self.search.reports.folder();
        let Some(mut run) = supervision.join(&reports)? else {
            return supervise(self.start(reports)?, self.search.json);
        };
        let result = self.play(catalog, &mut run, supervision.restarted);
        self.search.conclude(run, result)
    }

    fn play(&self, catalog: &Catalog, run: &mut Run, is_restart: bool) -> Result<()> {
        let sources = self.sources(catalog)?.into_iter();
        let searches: Vec<_> = sources.map(|source| self.search.settings(source)).collect::<Result<_>>()?;
        self.replay_saved(catalog, run)?;
        if run.record.canary.as_ref().is_none_or(|canary| !canary.found) {
            self.search_for_canary(catalog, run)?;
        }
        let mut progress = Progress::new(run.record.budget_seconds.map(Duration::from_secs_f64), self.search.edges);
        let fuzzing =
            self.fuzzing(&run.record).map_err(|why| run.record.leave_out(format!("the fuzz targets, since {why}")));
        self.play_rounds(run, &searches, fuzzing.ok(), is_restart, &mut progress)
    }

    fn sources(&self, catalog: &Catalog) -> Result<Vec<Source>> {
        let engine = &self.search.engine;
        if engine.exec.is_some() || !self.worlds.is_empty() {
            let names = self.worlds.iter().map(String::as_str).chain(engine.exec.as_ref().map(|_| ""));
            return names.map(|name| engine.source(catalog, name)).collect();
        }
        // Faults and data each belong to one world, so they choose it.
        let opened = catalog.entries.iter().map(|entry| engine.source(catalog, &entry.name));
        let (sources, errors): (Vec<_>, Vec<_>) = opened.partition(Result::is_ok);
        ensure!(!catalog.entries.is_empty(), "this build has no worlds of its own; give an engine with --exec");
        if sources.is_empty() { errors } else { sources }.into_iter().collect()
    }

    /// Goes on with the last campaign that this same command left unfinished, or else starts one.
    fn start(&self, reports: Reports) -> Result<Run> {
        let (cancel, search) = (cancel_on_signals(), &self.search);
        // A task that is requeued may get another number of cores, so --jobs is not among these.
        let what = (&self.worlds, &search.engine, &search.limits, search.strategy, self.no_fuzz);
        let options = Some(short_hash(&format!("{:?}", (what, search.time, search.edges, search.seed, search.shard))));
        let last = Record::read_all(&reports)?.0.into_iter().rfind(|record| record.options == options);
        if let Some(mut record) = last.filter(|record| !record.complete || record.cut_short) {
            let (id, seconds) = (record.id.clone(), record.seconds);
            record.errors.clear();
            record.failures.clear();
            for world in &mut record.worlds {
                world.in_process = false;
            }
            // It cannot be started while another process has it.
            if let Ok(run) = Run::start(reports.clone(), record, cancel.clone()) {
                remark!("going on with the campaign {id}, which stopped after {seconds:.0} s");
                return Ok(run);
            }
        }
        let mut record = search.new_record("campaign");
        record.options = options;
        record.budget_seconds =
            search.time.or(search.edges.is_none().then_some(DEFAULT_TIME)).map(|time| time.as_secs_f64());
        Run::start(reports, record, cancel)
    }

    /// Each with its own faults, data and limits.
    fn replay_saved(&self, catalog: &Catalog, run: &mut Run) -> Result<()> {
        let options = self.search.engine.for_replays();
        let (paths, mut replays) = (run.reports.finding_paths()?, Replays::new(catalog, &options, run.cancel.clone()));
        replays.recheck_all(run, (&paths, &[]), &RecheckOptions::default(), &mut |path, recheck| {
            if recheck.fails {
                remark!("{}: {}\n  {}", recheck.word, path.display(), recheck.details.join("\n  "));
            }
        })?;
        Ok(())
    }

    /// Searches for a planted fault, in a folder of its own, to show that the rig can fail.
    fn search_for_canary(&self, catalog: &Catalog, run: &mut Run) -> Result<()> {
        let Some((entry, fault)) = catalog.entries.iter().find_map(|entry| Some((entry, entry.faults.first()?.0)))
        else {
            run.record.leave_out("the canary, since this build has no planted fault".into());
            return Ok(());
        };
        let source = catalog.open(&entry.name, &Options { faults: vec![fault.into()], data: None })?;
        let (start, explorer) =
            (Instant::now(), Explorer::new(source).seed(run.record.seed).edges(CANARY_EDGES).jobs(1));
        let outcome =
            explorer.cancel_token(run.cancel.clone()).stop_at_first().reports(run.reports.root.join("canary")).run();
        if !run.cancel.is_cancelled() {
            let (found, seconds) = (outcome?.first_failure.is_some(), start.elapsed().as_secs_f64());
            run.record.canary = Some(Canary { world: entry.name.clone(), fault: fault.into(), found, seconds });
        }
        run.checkpoint()
    }

    /// Otherwise why not.
    fn fuzzing(&self, record: &Record) -> Result<Fuzzing, String> {
        let (engine, seconds) = (&self.search.engine, record.budget_seconds.filter(|_| self.search.edges.is_none()));
        let is_plain = engine.exec.is_none() && self.worlds.is_empty() && engine.setup.is_default();
        match seconds {
            _ if self.no_fuzz => Err("--no-fuzz was given".into()),
            _ if !is_plain => Err("they do not test the chosen engine".into()),
            None => Err("--edges does not bound them".into()),
            Some(seconds) => Fuzzing::find(seconds * FUZZ_SHARE, self.search.jobs()),
        }
    }

    fn play_rounds(
        &self,
        run: &mut Run,
        searches: &[Settings],
        mut fuzzing: Option<Fuzzing>,
        has_died: bool,
        progress: &mut Progress,
    ) -> Result<()> {
        let cancel = run.cancel.clone();
        let left = |run: &Run| {
            run.record.budget_seconds.map_or(f64::INFINITY, |budget| (budget - run.record.seconds).max(0.0))
        };
        let rounds =
            if self.search.edges.is_some() { 1 } else { (left(run) / MAX_ROUND_SECONDS).ceil().max(1.0) as u32 };
        for rounds_left in (1..=rounds).rev() {
            let end = left(run) - left(run) / f64::from(rounds_left);
            let for_fuzzing = if fuzzing.is_some() { (left(run) - end) * FUZZ_SHARE } else { 0.0 };
            for (place, settings) in searches.iter().enumerate().take_while(|_| !cancel.is_cancelled()) {
                let turn = (left(run) - end - for_fuzzing).max(0.0) / (searches.len() - place) as f64;
                // Replaying may have used up a short campaign's time, and it must still check something.
                let time = run.record.budget_seconds.map(|_| Duration::from_secs_f64(turn.max(0.1)));
                let edges = settings.edges.map(|edges| (edges + place as u64) / searches.len() as u64);
                run.search(
                    &Settings { edges, time, rechecks: !settings.source.faults.is_empty(), ..settings.clone() },
                    has_died,
                    progress,
                )?;
            }
            if let Some(own) = fuzzing.as_ref().filter(|_| !cancel.is_cancelled())
                && let Err(why) = own.run(run, left(run) - end, progress)?
            {
                run.record.leave_out(format!("the fuzz targets, since {why}"));
                fuzzing = None;
            }
            if rounds_left > 1 && !cancel.is_cancelled() {
                run.publish()?;
            }
        }
        Ok(())
    }
}
