//! One job of a search: it grows trees, and shrinks the failures that the ledger picks.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::Sender;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::examine::Examiner;
use super::ledger::{Counts, Ledger};
use super::watchdog::{Watchdog, Watched};
use crate::engine::{Engine, Request, is_interrupted};
use crate::search::{Failure, Tree};
use crate::store::{Finding, Journal, Shard};

/// When the time is up, a failure of a new sort is still shrunk for this long.
const OVERTIME: Duration = Duration::from_secs(20);

/// What the jobs of one search share.
pub(super) struct Search {
    pub examiner: Examiner,
    pub shard: Shard,
    /// When it began, and the seconds that the run had spent on this engine by then.
    pub start: (Instant, f64),
    pub deadline: Option<Instant>,
    pub ledger: Mutex<Ledger>,
    pub is_called_off: AtomicBool,
    /// Counted as they grow, where the ledger counts whole trees.
    pub edges: AtomicU64,
}

pub(super) enum News {
    Watch(Watchdog),
    Found(String, Box<Finding>),
    Done(Result<()>),
}

impl Search {
    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_past(&self, grace: Duration) -> bool {
        is_interrupted() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline + grace)
    }

    fn is_over(&self) -> bool {
        self.is_called_off.load(Relaxed) || self.is_past(Duration::ZERO)
    }

    pub fn work(&self, news: &Sender<News>) -> Result<()> {
        let Examiner { source, reports, subject, .. } = &self.examiner;
        let mut engine = source.start()?;
        if source.is_unguarded() {
            let (watched, watchdog) = Watched::new(engine, Journal::create(reports, subject)?, source.timeout);
            news.send(News::Watch(watchdog)).ok();
            engine = Box::new(watched);
        }
        while let Some((number, size)) = (!self.is_over()).then(|| self.ledger().next_tree()).flatten() {
            let mut tree =
                Tree::new(&self.examiner.space, &self.examiner.root, self.examiner.seed, self.shard.stream(number));
            let mut counts = Counts::new();
            let grown = self.grow(&mut *engine, &mut tree, (number, size), &mut counts, news);
            self.ledger().finish(&self.examiner.space.config, number, tree.stats, counts);
            grown?;
            self.examine_queue(&mut *engine, news)?;
        }
        self.examine_queue(&mut *engine, news)
    }

    fn grow(
        &self,
        engine: &mut dyn Engine,
        tree: &mut Tree,
        (number, size): (u64, u64),
        counts: &mut Counts,
        news: &Sender<News>,
    ) -> Result<()> {
        let mut submit = |failure: Failure| {
            let count = counts.entry(failure.key()).or_default();
            *count += 1;
            if *count == 1 {
                let mut ledger = self.ledger();
                ledger.run.first_failure_seconds.get_or_insert(self.start.1 + self.start.0.elapsed().as_secs_f64());
                ledger.submit(number, failure);
            }
        };
        for _ in (0..size).take_while(|_| !self.is_over()) {
            tree.extend(engine)?.into_iter().for_each(&mut submit);
            self.edges.fetch_add(1, Relaxed);
            self.examine_queue(engine, news)?;
        }
        // Starting a process may be slow, so few trees do.
        if (number < 512 && (number + 1).is_power_of_two() || number.is_multiple_of(512)) && !self.is_over() {
            let scenario = tree.last_scenario();
            let violation = self.examiner.compare_processes(engine, &scenario)?;
            violation
                .into_iter()
                .for_each(|violation| submit(Failure::new(scenario.clone(), violation, &self.examiner.root.scene)));
        }
        Ok(())
    }

    pub fn examine_queue(&self, engine: &mut dyn Engine, news: &Sender<News>) -> Result<()> {
        while let Some(job) = self.next_job() {
            if !job.is_first_of_its_sort && self.is_over() {
                continue;
            }
            let (scenario, mut journal) =
                (&job.failure.scenario, Journal::create(&self.examiner.reports, &self.examiner.subject));
            // If the disk is full, saving the finding will say so, and print it.
            journal.iter_mut().for_each(|journal| {
                _ = journal.write(Request::new(&scenario.engine, &scenario.events, scenario.ticks))
            });
            let must_stop = || self.is_past(OVERTIME);
            let (id, finding) = self.examiner.examine(engine, job.failure, &must_stop)?;
            journal.iter().for_each(Journal::finish);
            self.ledger().settle(job.number, &id);
            news.send(News::Found(id, Box::new(finding))).ok();
        }
        Ok(())
    }

    fn next_job(&self) -> Option<super::ledger::Job> {
        self.ledger().queue.pop_front()
    }
}
