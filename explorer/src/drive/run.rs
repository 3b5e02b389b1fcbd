//! One run: its record, and the searches that add to it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};

use super::Explorer;
use super::examine::Examiner;
use super::ledger::Ledger;
use super::watchdog::Hung;
use super::worker::{News, Search};
use crate::checks::{Invariant, Violation};
use crate::engine::{Interrupted, is_abandoned, is_cut_off};
use crate::scenario::Scenario;
use crate::shrink::Example;
use crate::store::{Finding, Journal, Record, Reports, Status, TreeLog};

const LOOK: Duration = Duration::from_millis(50);
const CHECKPOINT: Duration = Duration::from_secs(1);

/// Hears how a search goes.
pub(crate) trait Observer {
    /// `edges` counts from the start of the run.
    fn progress(&mut self, _record: &Record, _world: usize, _edges: u64) {}

    fn found(&mut self, _id: &str, _finding: &Finding) {}
}

impl Observer for () {}

pub(crate) struct Run {
    pub reports: Reports,
    pub record: Record,
    /// A hang in this process ends it, and something else starts it again.
    pub is_supervised: bool,
    /// Of the search in hand.
    tree: Option<TreeLog>,
    last_look: Instant,
    last_checkpoint: Instant,
}

impl Run {
    /// `record` is new, or one to go on from.
    pub fn new(reports: Reports, record: Record) -> Result<Self> {
        reports.prepare()?;
        Ok(Self {
            reports,
            record,
            is_supervised: false,
            tree: None,
            last_look: Instant::now(),
            last_checkpoint: Instant::now(),
        })
    }

    pub fn checkpoint(&mut self) -> Result<()> {
        self.keep_time();
        self.last_checkpoint = self.last_look;
        self.record.save(&self.reports)
    }

    pub fn checkpoint_if_due(&mut self) -> Result<()> {
        if self.last_checkpoint.elapsed() > CHECKPOINT { self.checkpoint() } else { Ok(()) }
    }

    /// Gives the seconds since the last call.
    fn keep_time(&mut self) -> f64 {
        let seconds = std::mem::replace(&mut self.last_look, Instant::now()).elapsed().as_secs_f64();
        self.record.seconds += seconds;
        seconds
    }

    /// Searches one engine for `explorer`'s time, or until the record has its number of edges.
    pub fn search(&mut self, explorer: &Explorer, has_died: bool, observer: &mut dyn Observer) -> Result<()> {
        self.keep_time();
        let mut probe = explorer.source.isolated().start()?;
        let mut examiner = Examiner::new(
            explorer.source.clone(),
            &mut *probe,
            &explorer.limits,
            explorer.strategy,
            self.reports.clone(),
        )?;
        let world = self.record.world(&examiner.subject);
        let run = &mut self.record.worlds[world];
        let was_to_blame = has_died && run.in_process;
        run.isolated |= was_to_blame;
        examiner.source = if run.isolated { explorer.source.isolated() } else { explorer.source.clone() };
        (examiner.seed, run.in_process) = (self.record.seed, examiner.source.is_unguarded());
        let (ledger, edges) = (Mutex::new(Ledger::new(run.clone(), explorer.edges)), run.edges.into());
        examiner.count_key = self.record.count_key();
        let (subject, initial_names) = (&examiner.subject, &examiner.space.first_frame.bodies);
        let tree = TreeLog::open(
            &self.reports,
            &self.record.id,
            subject,
            &examiner.space,
            initial_names,
            explorer.drawn_edges,
        )?;
        crate::report::publish_tree(&tree.folder, subject)?;
        self.tree = Some(tree);
        let start = (Instant::now(), self.record.worlds[world].seconds);
        let deadline = explorer.time_limit().and_then(|left| Instant::now().checked_add(left));
        let search = Arc::new(Search {
            examiner,
            shard: self.record.shard,
            start,
            deadline,
            ledger,
            is_called_off: false.into(),
            edges,
        });
        self.checkpoint()?;
        let (sender, news) = channel();
        let mut result = adopt_orphans(&search, &mut *probe, was_to_blame, &sender).and_then(|()| {
            drop(probe);
            start_jobs(&search, explorer.jobs, &sender)?;
            self.coordinate(&search, explorer, world, &news, observer)
        });
        search.is_called_off.store(true, Relaxed);
        if let Some(Hung(journal)) = result.as_ref().err().and_then(|error| error.downcast_ref()) {
            if self.is_supervised {
                return self.checkpoint().and(result);
            }
            let scenario = Scenario::read(journal)?;
            search.ledger().abandon_open_trees(&search.examiner.space.config);
            let journal = journal.clone();
            result = adopt(&search, &mut *explorer.source.isolated().start()?, &[scenario], true, &sender);
            std::fs::remove_file(journal).ok();
        }
        news.try_iter().for_each(|news| {
            if let News::Found(id, finding) = news {
                observer.found(&id, &finding)
            }
        });
        self.refresh(&search, world);
        self.record.worlds[world].in_process = false;
        result.or_else(|error| if error.is::<Interrupted>() { Ok(()) } else { Err(error) })?;
        self.write_counts(world)?;
        self.tree.take().map_or(Ok(()), |mut tree| tree.flush(&search.examiner.space, false))?;
        self.checkpoint()
    }

    fn coordinate(
        &mut self,
        search: &Search,
        explorer: &Explorer,
        world: usize,
        news: &Receiver<News>,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        let (mut working, mut watchdogs, mut result) = (explorer.jobs, Vec::new(), Ok(()));
        while working > 0 && !is_cut_off() {
            match news.recv_timeout(LOOK) {
                Ok(News::Watch(watchdog)) => watchdogs.push(watchdog),
                Ok(News::Found(id, finding)) => {
                    search.is_called_off.fetch_or(explorer.stops_at_first && finding.status != Status::Known, Relaxed);
                    observer.found(&id, &finding);
                }
                Ok(News::Done(done)) => {
                    search.is_called_off.fetch_or(done.is_err(), Relaxed);
                    (working, result) = (working - 1, result.and(done));
                }
                Err(RecvTimeoutError::Timeout) => watchdogs.iter_mut().try_for_each(|watchdog| watchdog.look(LOOK))?,
                Err(RecvTimeoutError::Disconnected) => break,
            }
            self.refresh(search, world);
            observer.progress(&self.record, world, search.edges.load(Relaxed));
            if self.last_checkpoint.elapsed() > CHECKPOINT {
                // The jobs go on to save, or to print, what they have in hand.
                let drawn = self.tree.as_mut().map_or(Ok(()), |tree| tree.flush(&search.examiner.space, true));
                result = result.and(self.checkpoint()).and(drawn);
                search.is_called_off.fetch_or(result.is_err(), Relaxed);
            }
        }
        result
    }

    fn refresh(&mut self, search: &Search, world: usize) {
        let (seconds, mut ledger) = (self.record.worlds[world].seconds + self.keep_time(), search.ledger());
        ledger.run.seconds = seconds;
        self.record.worlds[world] = ledger.summed();
        let grown = std::mem::take(&mut ledger.grown);
        drop(ledger);
        grown.into_iter().for_each(|edges| _ = self.tree.as_mut().map(|tree| tree.add(edges)));
    }

    fn write_counts(&self, world: usize) -> Result<()> {
        let counts =
            self.record.worlds[world].findings.iter().map(|(id, &count)| (self.reports.finding_path(id), count));
        let amend = |(path, count): (std::path::PathBuf, _)| {
            Reports::amend(&path, |finding| finding.count_for(&self.record.count_key(), count)).map(drop)
        };
        counts.filter(|(path, _)| path.exists()).try_for_each(amend)
    }

    /// Ends the record. A run that judged no body is an error, unless it found why.
    pub fn finish(&mut self) -> Result<()> {
        self.record.complete = !is_abandoned();
        self.checkpoint()?;
        for world in self.record.worlds.iter().filter(|world| world.findings.is_empty() && world.seconds > 0.0) {
            let is_about_bodies =
                |name: &str| Invariant::named(name).is_none_or(|own| (own as usize) < Invariant::Crash as usize);
            let has_checked = world.invariants.iter().any(|(name, tally)| tally.exercised > 0 && is_about_bodies(name));
            let cause =
                if world.edges == 0 { "no edge was grown" } else { "no frame had a body that a check could judge" };
            ensure!(has_checked, "nothing was checked in {}: {cause}", world.engine.label());
        }
        Ok(())
    }
}

fn start_jobs(search: &Arc<Search>, jobs: usize, news: &Sender<News>) -> Result<()> {
    // An engine's own parallel work must not queue behind our jobs, so they get a pool to themselves.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(8 << 20).build()?;
    let (search, news) = (search.clone(), news.clone());
    pool.spawn_broadcast(move |_| {
        let result = catch_unwind(AssertUnwindSafe(|| search.work(&news)));
        news.send(News::Done(result.unwrap_or_else(|_| Err(anyhow!("Jostle itself panicked"))))).ok();
    });
    Ok(())
}

/// Judges what a run that died had in flight.
fn adopt_orphans(
    search: &Search,
    engine: &mut dyn crate::engine::Engine,
    was_fatal: bool,
    news: &Sender<News>,
) -> Result<()> {
    let orphans = Journal::orphans(&search.examiner.reports, &search.examiner.subject)?;
    let is_valid = |scenario: &mut Scenario| {
        search.examiner.space.world().admit_events(scenario.ticks, &mut scenario.events).is_ok()
    };
    let scenarios: Vec<_> = orphans
        .iter()
        .filter_map(|(_, scenario)| scenario.clone())
        .filter_map(|mut scenario| is_valid(&mut scenario).then_some(scenario))
        .collect();
    adopt(search, engine, &scenarios, was_fatal, news)?;
    orphans.iter().for_each(|(journal, _)| journal.finish());
    Ok(())
}

/// `was_fatal` says that one of `scenarios` hung or killed the search.
fn adopt(
    search: &Search,
    engine: &mut dyn crate::engine::Engine,
    scenarios: &[Scenario],
    was_fatal: bool,
    news: &Sender<News>,
) -> Result<()> {
    let mut is_explained = !was_fatal;
    for scenario in scenarios {
        for failure in search.examiner.judge(engine, scenario, &Invariant::ACROSS_RUNS)?.0 {
            is_explained |= !failure.violation.has_exact_tick()
                || failure.violation.cause.is_empty() && failure.violation.bodies.is_empty();
            search.ledger().consider(failure);
        }
        search.examine_queue(engine, news)?;
    }
    for scenario in scenarios.iter().filter(|_| !is_explained) {
        let message = "The engine hung or aborted while this or another job's scenario was in flight.".into();
        let violation = Violation::new(Invariant::Crash.name(), "lost process", scenario.ticks, message);
        let (id, finding) = search.examiner.save_flaky(Example::new(scenario.clone(), violation))?;
        search.ledger().run.findings.insert(id.clone(), 1);
        news.send(News::Found(id, Box::new(finding))).ok();
    }
    Ok(())
}
