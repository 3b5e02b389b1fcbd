//! One job of a search: it grows trees, and takes its turn at the queue of failures.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::Sender;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::examine::Examiner;
use super::scheduler::Scheduler;
use super::triage::{Allowance, Disposition, Triage};
use crate::checks::Invariant;
use crate::engine::{CancelToken, HangDetector, Request, Runner};
use crate::scenario::Name;
use crate::search::{Edge, Failure, Tree};
use crate::store::{Finding, Journal, Reports, Shard};

/// With this many failures waiting, a job waits for them before it starts another tree.
const MAX_QUEUED: usize = 10_000;
/// Under a time limit, starting processes to compare runs in may take this share of the time.
const NEW_PROCESS_SHARE: f64 = 0.1;

/// A job hands its edges to the page this often.
const HANDOVER: Duration = Duration::from_millis(250);

/// What the jobs of one search share.
pub(super) struct Shared {
    pub examiner: Examiner,
    pub reports: Reports,
    pub shard: Shard,
    pub has_time_limit: bool,
    pub stops_at_first: bool,
    /// Once it is cancelled, no more edges are grown.
    pub growing: CancelToken,
    pub scheduler: Mutex<Scheduler>,
    /// One job at a time has it, and takes the failures in order.
    pub triage: Mutex<Triage>,
    pub messages: Sender<Message>,
    /// When the first engine was ready, and the seconds that the run had spent on this engine before.
    pub start: OnceLock<Instant>,
    pub earlier_seconds: f64,
    /// Counted as they grow, where the scheduler counts whole trees.
    pub edges: AtomicU64,
}

pub(super) enum Message {
    /// A job's engine has started. One in this process comes with what to watch it by, and its journal.
    Ready(Option<(HangDetector, PathBuf)>),
    /// A finding was met for the first time, or has changed. The flag says that it was saved or reopened just now.
    Found(Box<Finding>, bool),
    /// The next edges of the tree with this number. The flag says that they are its last.
    Grown(u64, Vec<Edge>, bool),
    /// A tree, one of its edges and an invariant, with the id of the finding that the failure belongs to.
    Attributed((u64, usize, Name), String),
    Done(Result<()>),
}

/// A journal that is deleted with its engine.
pub(super) struct JobJournal(pub Journal);

impl Drop for JobJournal {
    fn drop(&mut self) {
        self.0.finish();
    }
}

impl Shared {
    pub fn scheduler(&self) -> MutexGuard<'_, Scheduler> {
        self.scheduler.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn triage(&self) -> MutexGuard<'_, Triage> {
        self.triage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn work(&self) -> Result<()> {
        let (Examiner { source, subject, space, seed, .. }, starting) = (&self.examiner, Instant::now());
        let mut runner = source.start()?;
        let start_time = starting.elapsed();
        let mut watch = None;
        if let Some(heartbeat) = runner.heartbeat() {
            // A thread cannot be killed, so each scenario is written down before the engine gets it.
            let mut journal = JobJournal(Journal::create(&self.reports, subject)?);
            watch = Some((HangDetector::new(heartbeat, source.timeout), journal.0.path.clone()));
            runner.before_play = Some(Box::new(move |request: &Request| {
                let JobJournal(journal) = &mut journal;
                journal.write(request.events, request.ticks)
            }));
        }
        self.start.get_or_init(Instant::now);
        self.messages.send(Message::Ready(watch)).ok();

        let mut result = Ok(());
        while result.is_ok()
            && let Some((number, size)) = self.next_tree(&mut runner)?
        {
            let mut tree = Tree::new(space, *seed, number, self.shard.stream(number));
            let (mut counted, mut handed, mut last_handover) = (0, 0, Instant::now());
            let mut hand_over = |tree: &Tree, is_urgent: bool, is_last: bool| {
                if is_urgent || last_handover.elapsed() > HANDOVER {
                    let edges = &tree.stats.edges[std::mem::replace(&mut handed, tree.stats.edges.len())..];
                    self.messages.send(Message::Grown(number, edges.into(), is_last)).ok();
                    last_handover = Instant::now();
                }
            };
            result = tree.grow(&mut runner, size, &self.growing, |runner, tree, failures| {
                let new = tree.stats.edge_count() - std::mem::replace(&mut counted, tree.stats.edge_count());
                space.coverage.set_grown_edges(self.edges.fetch_add(new, Relaxed) + new);
                // A failure's edge must be there before it is attributed.
                hand_over(tree, !failures.is_empty(), false);
                self.submit(runner, (number, tree), failures)
            });
            hand_over(&tree, true, true);
            if result.is_ok() && self.compares_processes(number, start_time) {
                result = self.compare_processes(&mut runner, number, &mut tree);
            }
            let mut scheduler = self.scheduler();
            scheduler.run.lost_processes += std::mem::take(&mut runner.lost_processes);
            scheduler.finish(&space.config, number, tree.stats);
        }
        result.and(self.drain(&mut runner, self.triage()))
    }

    fn next_tree(&self, runner: &mut Runner) -> Result<Option<(u64, u64)>> {
        if self.scheduler().queue.len() > MAX_QUEUED {
            self.drain(runner, self.triage())?;
        }
        Ok((!self.growing.is_cancelled()).then(|| self.scheduler().next_tree(&self.examiner.space)).flatten())
    }

    fn submit(&self, runner: &mut Runner, (number, tree): (u64, &Tree), failures: Vec<Failure>) -> Result<()> {
        let mut scheduler = self.scheduler();
        for failure in failures {
            scheduler
                .run
                .first_failure_seconds
                .get_or_insert_with(|| self.earlier_seconds + self.elapsed().as_secs_f64());
            scheduler.submit(number, failure, tree.stats.ticks);
        }
        let has_work = !scheduler.queue.is_empty();
        drop(scheduler);
        match has_work.then(|| self.triage.try_lock()) {
            Some(Ok(triage)) => self.drain(runner, triage),
            _ => Ok(()),
        }
    }

    fn elapsed(&self) -> Duration {
        self.start.get().map_or(Duration::ZERO, Instant::elapsed)
    }

    /// Starting a process may be slow, so few trees do.
    fn compares_processes(&self, number: u64, start_time: Duration) -> bool {
        let is_due = number < 512 && (number + 1).is_power_of_two() || number.is_multiple_of(512);
        let is_quick = start_time.as_secs_f64() < (NEW_PROCESS_SHARE * self.elapsed().as_secs_f64()).max(0.2);
        is_due && !self.growing.is_cancelled() && (is_quick || !self.has_time_limit)
    }

    fn compare_processes(&self, runner: &mut Runner, number: u64, tree: &mut Tree) -> Result<()> {
        for scenario in tree.sample_scenarios() {
            if let Some(violation) = self.examiner.compare_processes(runner, &scenario)? {
                tree.stats.results.record_margins(Invariant::Determinism, 1, violation.margin);
                return self.submit(runner, (number, tree), vec![Failure::new(scenario, violation)]);
            }
        }
        Ok(())
    }

    /// Takes failures off the queue until it is empty.
    pub fn drain(&self, runner: &mut Runner, mut triage: MutexGuard<Triage>) -> Result<()> {
        loop {
            let Some((failure, tree, ticks)) = self.scheduler().queue.pop_front() else { return Ok(()) };
            if self.stops_at_first && self.growing.is_cancelled() && self.scheduler().has_open_finding {
                continue;
            }
            let allowance = if self.growing.is_cancelled() { Allowance::Essential } else { Allowance::ShareOf(ticks) };
            let origin = failure.edge.map(|edge| (tree, edge, failure.violation.invariant.clone()));
            if let Some((id, origin)) = self.consider(runner, &mut triage, failure, allowance)?.zip(origin) {
                self.messages.send(Message::Attributed(origin, id)).ok();
            }
        }
    }

    /// Gives the id of its finding.
    pub fn consider(
        &self,
        runner: &mut Runner,
        triage: &mut Triage,
        failure: Failure,
        allowance: Allowance,
    ) -> Result<Option<String>> {
        let (spent_before, count) = (triage.spent_ticks, failure.violation.follows.is_none().into());
        let disposition = triage.consider(runner, failure, allowance, &|id| self.scheduler().announced.contains(id))?;
        self.scheduler().run.triage_ticks += triage.spent_ticks - spent_before;
        let id = match &disposition {
            Disposition::Met { finding, .. } => Some(finding.id.clone()),
            Disposition::MetAgain(id) => Some(id.clone()),
            Disposition::Unexamined | Disposition::Dropped => None,
        };
        self.note(disposition, count);
        Ok(id)
    }

    /// A failure that only follows another has a `count` of 0.
    pub fn note(&self, disposition: Disposition, count: u64) {
        let mut scheduler = self.scheduler();
        match disposition {
            Disposition::Met { finding, is_opened, .. } => {
                *scheduler.run.findings.entry(finding.id.clone()).or_default() += count;
                scheduler.announced.insert(finding.id.clone());
                scheduler.has_open_finding |= finding.status.is_open();
                if self.stops_at_first && finding.status.is_open() {
                    self.growing.cancel();
                }
                self.messages.send(Message::Found(finding, is_opened)).ok();
            }
            Disposition::MetAgain(id) => *scheduler.run.findings.entry(id).or_default() += count,
            Disposition::Unexamined => scheduler.run.unexamined += count,
            Disposition::Dropped => {}
        }
    }
}
