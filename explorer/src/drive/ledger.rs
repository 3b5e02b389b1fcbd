//! Hands out trees, and takes their failures in the order of the trees.
//!
//! Shrinking is expensive, so the ledger picks the failures that are worth it. It does so in an order
//! that no job's pace can change, which keeps the findings the same on any number of jobs.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::checks::{CheckConfig, add_up};
use crate::frames::LayerId;
use crate::scenario::Name;
use crate::search::{Edge, Failure, TreeStats, tree_size};
use crate::store::WorldRun;

/// For each sort of failure, the edges grown between two shrinks of one sort. A shrink costs about
/// half as much as that many edges.
const EDGES_A_SHRINK: u64 = 1000;

/// An invariant, a cause and a layer.
pub(super) type FailureClass = (Name, Name, LayerId);

/// Failures, by sort and circumstances.
pub(super) type Counts = BTreeMap<(FailureClass, u64), u64>;

pub(super) struct Job {
    pub number: usize,
    pub failure: Failure,
    pub is_first_of_its_sort: bool,
}

#[derive(Default)]
struct OpenTree {
    failures: Vec<Failure>,
    result: Option<(TreeStats, Counts)>,
}

#[derive(Default)]
struct History {
    offered: u64,
    shrunk: BTreeSet<u64>,
    next_shrink_edges: u64,
}

#[derive(Default)]
pub(super) struct Ledger {
    /// All trees before `run.next_tree`, added up.
    pub run: WorldRun,
    edges_left: u64,
    open: VecDeque<OpenTree>,
    histories: BTreeMap<FailureClass, History>,
    counts: Counts,
    pub queue: VecDeque<Job>,
    /// For each job, what it was about and the finding that it led to.
    jobs: Vec<((FailureClass, u64), Option<String>)>,
    /// Finished trees, until the observer takes them.
    pub grown: Vec<Vec<Edge>>,
}

impl Failure {
    pub(super) fn key(&self) -> (FailureClass, u64) {
        ((self.violation.invariant.clone(), self.violation.cause.clone(), self.layer), self.circumstances)
    }
}

impl Ledger {
    pub fn new(run: WorldRun, most_edges: Option<u64>) -> Self {
        Self { edges_left: most_edges.map_or(u64::MAX, |most| most.saturating_sub(run.edges)), run, ..Self::default() }
    }

    /// The number of the next tree, and its edges.
    pub fn next_tree(&mut self) -> Option<(u64, u64)> {
        let number = self.run.next_tree + self.open.len() as u64;
        let size = Some(tree_size(number).min(self.edges_left)).filter(|&size| size > 0)?;
        self.edges_left -= size;
        self.open.push_back(OpenTree::default());
        Some((number, size))
    }

    pub fn submit(&mut self, tree: u64, failure: Failure) {
        match (tree - self.run.next_tree) as usize {
            0 => self.consider(failure),
            place => self.open[place].failures.push(failure),
        }
    }

    pub fn finish(&mut self, config: &CheckConfig, tree: u64, stats: TreeStats, counts: Counts) {
        self.open[(tree - self.run.next_tree) as usize].result = Some((stats, counts));
        while let Some((stats, counts)) = self.open.front_mut().and_then(|head| head.result.take()) {
            self.run.edges += stats.edges.len() as u64;
            self.run.ticks += stats.ticks;
            self.run.events += stats.events;
            self.run.idle_events += stats.idle_events;
            add_up(&mut self.run.invariants, config.tallies(&stats.results));
            counts.into_iter().for_each(|(key, count)| *self.counts.entry(key).or_default() += count);
            self.grown.push(stats.edges);
            self.skip_head();
        }
    }

    /// Closes the trees of jobs that will never come back.
    pub fn abandon_open_trees(&mut self, config: &CheckConfig) {
        while !self.open.is_empty() {
            self.finish(config, self.run.next_tree, TreeStats::default(), Counts::new());
        }
    }

    fn skip_head(&mut self) {
        self.open.pop_front();
        self.run.next_tree += 1;
        let waiting = self.open.front_mut().map(|head| std::mem::take(&mut head.failures));
        waiting.into_iter().flatten().for_each(|failure| self.consider(failure));
    }

    /// The first of a sort is always shrunk. Later ones may be other bugs or smaller examples, so
    /// some are too, above all in new circumstances, within a share of the work.
    pub fn consider(&mut self, failure: Failure) {
        let ((sort, circumstances), sorts) = (failure.key(), self.histories.len() as u64);
        let history = self.histories.entry(sort).or_default();
        history.offered += 1;
        let is_promising = !history.shrunk.contains(&circumstances) || history.offered.is_power_of_two();
        if is_promising && self.run.edges >= history.next_shrink_edges {
            history.shrunk.insert(circumstances);
            history.next_shrink_edges = self.run.edges + EDGES_A_SHRINK * sorts.max(1);
            self.jobs.push((failure.key(), None));
            self.queue.push_back(Job {
                number: self.jobs.len() - 1,
                failure,
                is_first_of_its_sort: history.offered == 1,
            });
        }
    }

    pub fn settle(&mut self, job: usize, finding: &str) {
        self.jobs[job].1 = Some(finding.into());
    }

    /// The run so far. A failure that was not shrunk counts for the finding of the likest that was.
    pub fn summed(&self) -> WorldRun {
        let (mut run, mut counts) = (self.run.clone(), BTreeMap::<&String, u64>::new());
        let settled = self.jobs.iter().filter_map(|(key, finding)| Some((key, finding.as_ref()?)));
        for (key, count) in &self.counts {
            let likest =
                settled.clone().find(|job| job.0 == key).or_else(|| settled.clone().find(|job| job.0.0 == key.0));
            likest.into_iter().for_each(|(_, finding)| *counts.entry(finding).or_default() += count);
        }
        settled.for_each(|(_, finding)| _ = counts.entry(finding).or_insert(1));
        counts.into_iter().for_each(|(finding, count)| *run.findings.entry(finding.clone()).or_default() += count);
        run
    }
}
