//! `jostle campaign`

use std::fs::File;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::Exit;
use super::explore::SearchOptions;
use super::fuzzing::Fuzzing;
use super::progress::Progress;
use super::replay::Replays;
use super::supervise::{Supervision, supervise};
use crate::drive::{Explorer, Run};
use crate::engine::{Catalog, Options, Source, is_interrupted};
use crate::report::{Rebuild, publish};
use crate::store::{Canary, Finding, Record, Reports};

const DEFAULT_TIME: Duration = Duration::from_secs(3600);

/// Every world and fuzz target gets its turn within this time, so a night that is cut short covers all.
const MAX_ROUND_SECONDS: f64 = 1800.0;

/// The fuzz targets' share of the time. The explorer finds more, so it gets the rest.
const FUZZ_SHARE: f64 = 0.25;

const CANARY_EDGES: u64 = 5000;

/// Replay the saved findings, then share the time between every world and the fuzz targets
#[derive(Args)]
#[command(after_help = "\
It runs for an hour unless told otherwise. Started again after a kill, it goes on from its last checkpoint.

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
    pub fn run(self, catalog: &Catalog, supervision: &Supervision) -> Result<Exit> {
        let (reports, sources) = (self.search.reports.folder(), self.sources(catalog)?);
        let Some(id) = supervision.enter() else {
            let (id, _claim) = self.claim_run(&reports)?;
            return supervise(&reports, &id);
        };
        let explorers: Vec<_> =
            sources.into_iter().map(|source| self.search.explorer(source)).collect::<Result<_>>()?;
        let mut run = Run::new(reports.clone(), Record::read(Record::path(&reports, &id))?)?;
        run.is_supervised = true;
        let replayed = self.replay_saved(catalog, &mut run)?;
        if run.record.canary.as_ref().is_none_or(|canary| !canary.found) {
            self.fly_canary(catalog, &mut run)?;
        }
        let mut progress = Progress::new(run.record.budget_seconds.map(Duration::from_secs_f64), self.search.edges);
        let fuzzing =
            self.fuzzing(&run.record).map_err(|why| run.record.leave_out(format!("the fuzz targets, since {why}")));
        self.play_rounds(&mut run, &explorers, fuzzing.ok(), supervision.restarted, &mut progress)?;
        drop(progress);
        Ok(self.search.conclude(run)?.max(replayed))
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

    /// The id of a campaign like this one that was killed, or else of a new one, with its record saved.
    /// No other campaign takes it up while the file is held.
    fn claim_run(&self, reports: &Reports) -> Result<(String, File)> {
        reports.prepare()?;
        let (_lock, shard) = (reports.lock()?, self.search.shard.unwrap_or_default());
        let time =
            self.search.time.or(self.search.edges.is_none().then_some(DEFAULT_TIME)).map(|time| time.as_secs_f64());
        let records = Record::paths(reports)?.into_iter().rev().filter_map(|path| Record::read(path).ok());
        let mut killed =
            records.filter(|record| record.command == "campaign" && !record.complete && record.shard == shard);
        let killed = killed.find_map(|record| {
            let has_seed = self.search.seed.is_none_or(|seed| seed == record.seed);
            Some((has_seed.then(|| record.claim(reports).ok())??, record))
        });
        let (claim, mut record) = match killed {
            Some((claim, record)) => {
                remark!("going on with the campaign {}, which was killed after {:.0} s", record.id, record.seconds);
                (claim, record)
            }
            None => {
                let record =
                    Record::new(Record::new_id(), "campaign", self.search.seed.unwrap_or_else(Record::new_seed), shard);
                (record.claim(reports)?, record)
            }
        };
        // The same command gets the rest of its time. Another gets the whole of its own.
        if record.budget_seconds != time || time.is_some_and(|time| record.seconds >= time) {
            record.budget_seconds = time.map(|time| record.seconds + time);
        }
        record.worlds.iter_mut().for_each(|world| world.in_process = false);
        record.save(reports)?;
        Ok((record.id, claim))
    }

    fn replay_saved(&self, catalog: &Catalog, run: &mut Run) -> Result<Exit> {
        let options = self.search.engine.for_replays();
        let (mut replays, mut exit) = (Replays::new(catalog, &options, self.search.limits.read()?), Exit::Clean);
        for path in run.reports.finding_paths()?.iter().take_while(|_| !is_interrupted()) {
            let standing =
                Finding::read(path).and_then(|finding| match finding.engine.built_in || options.exec.is_some() {
                    _ if finding.is_planted() => Ok(None),
                    true => replays
                        .replay(path, &finding, false, &mut run.record)
                        .with_context(|| path.display().to_string()),
                    false => {
                        run.record.leave_out(format!("the findings of `{}`, which need --exec", finding.engine.name));
                        Ok(None)
                    }
                });
            match standing {
                Ok(Some(standing)) if standing.exit != Exit::Clean => {
                    remark!("{}: {}\n  {}", standing.word, path.display(), standing.detail);
                    exit = exit.max(standing.exit);
                }
                Err(error) if !is_interrupted() => exit = Exit::trouble(&error),
                _ => {}
            }
        }
        Ok(exit)
    }

    /// Searches for a planted fault, in a folder of its own, to show that the rig can fail.
    fn fly_canary(&self, catalog: &Catalog, run: &mut Run) -> Result<()> {
        let Some((entry, fault)) = catalog.entries.iter().find_map(|entry| Some((entry, entry.faults.first()?.0)))
        else {
            run.record.leave_out("the canary, since this build has no planted fault".into());
            return Ok(());
        };
        let source = catalog.open(&entry.name, &Options { faults: vec![fault.into()], data: None })?;
        let (start, explorer) =
            (Instant::now(), Explorer::new(source).seed(run.record.seed).edges(CANARY_EDGES).jobs(1));
        let outcome = explorer.stop_at_first().reports(run.reports.root.join("canary")).run();
        if !is_interrupted() {
            let (found, seconds) = (!outcome?.findings.is_empty(), start.elapsed().as_secs_f64());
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
        explorers: &[Explorer],
        mut fuzzing: Option<Fuzzing>,
        has_died: bool,
        progress: &mut Progress,
    ) -> Result<()> {
        let left = |run: &Run| {
            run.record.budget_seconds.map_or(f64::INFINITY, |budget| (budget - run.record.seconds).max(0.0))
        };
        let rounds =
            if self.search.edges.is_some() { 1 } else { (left(run) / MAX_ROUND_SECONDS).ceil().max(1.0) as u32 };
        for rounds_left in (1..=rounds).rev() {
            let end = left(run) - left(run) / f64::from(rounds_left);
            let for_fuzzing = if fuzzing.is_some() { (left(run) - end) * FUZZ_SHARE } else { 0.0 };
            for (place, explorer) in explorers.iter().enumerate().take_while(|_| !is_interrupted()) {
                let turn = (left(run) - end - for_fuzzing).max(0.0) / (explorers.len() - place) as f64;
                // Replaying may have used up a short campaign's time, and it must still check something.
                let time = run.record.budget_seconds.map(|_| Duration::from_secs_f64(turn.max(0.1)));
                let edges = explorer.edges.map(|edges| (edges + place as u64) / explorers.len() as u64);
                run.search(&Explorer { edges, time, ..explorer.clone() }, has_died, progress)?;
            }
            if let Some(own) = fuzzing.as_ref().filter(|_| !is_interrupted())
                && let Err(why) = own.run(run, left(run) - end, progress)?
            {
                run.record.leave_out(format!("the fuzz targets, since {why}"));
                fuzzing = None;
            }
            if rounds_left > 1 && !is_interrupted() {
                publish(&run.reports, Rebuild::Changed)?;
            }
        }
        Ok(())
    }
}
