//! Hands out trees, and queues their failures in the order of the trees, which no job's pace can change.

use std::collections::{BTreeSet, VecDeque};

use crate::checks::{CheckConfig, add_up};
use crate::scenario::{Name, Scenario};
use crate::search::{Failure, SearchSpace, TreeStats};
use crate::store::WorldRun;

/// A failure, the number of its tree, and the ticks that the tree had by then.
type Stamped = (Failure, u64, u64);

#[derive(Default)]
struct OpenTree {
    failures: Vec<Stamped>,
    stats: Option<TreeStats>,
}

#[derive(Default)]
pub(super) struct Scheduler {
    /// All trees before `run.next_tree`, added up.
    pub run: WorldRun,
    edges_left: u64,
    /// Of those trees, but not of the ones before this search began.
    ticks: u64,
    open: VecDeque<OpenTree>,
    /// Each with the ticks that the search had by then.
    pub queue: VecDeque<Stamped>,
    /// The ids of the findings that this search has met, and whether one of them fails it.
    pub announced: BTreeSet<String>,
    pub has_open_finding: bool,
    /// The routes to regions that finished trees found, until they are saved.
    pub routes: Vec<(Name, Scenario)>,
}

impl Scheduler {
    pub fn new(run: WorldRun, max_edges: Option<u64>) -> Self {
        Self { edges_left: max_edges.map_or(u64::MAX, |max| max.saturating_sub(run.edges)), run, ..Self::default() }
    }

    /// The number of the next tree, and its edges.
    pub fn next_tree(&mut self, space: &SearchSpace) -> Option<(u64, u64)> {
        let number = self.run.next_tree + self.open.len() as u64;
        let size = Some(space.tree_size(number).min(self.edges_left)).filter(|&size| size > 0)?;
        self.edges_left -= size;
        self.open.push_back(OpenTree::default());
        Some((number, size))
    }

    pub fn submit(&mut self, tree: u64, failure: Failure, tree_ticks: u64) {
        match tree.saturating_sub(self.run.next_tree) as usize {
            0 => self.queue.push_back((failure, tree, self.ticks + tree_ticks)),
            place => self.open[place].failures.push((failure, tree, tree_ticks)),
        }
    }

    pub fn finish(&mut self, config: &CheckConfig, tree: u64, stats: TreeStats) {
        if let Some(open) = tree.checked_sub(self.run.next_tree).and_then(|place| self.open.get_mut(place as usize)) {
            open.stats = Some(stats);
        }
        self.close_trees(config, false);
    }

    /// Adds up the trees that are finished and have no open one before them. With `all`, it gives up on the open ones.
    pub fn close_trees(&mut self, config: &CheckConfig, all: bool) {
        while let Some(stats) =
            self.open.front_mut().and_then(|head| head.stats.take().or(all.then(TreeStats::default)))
        {
            self.ticks += stats.ticks;
            self.run.edges += stats.edge_count();
            self.run.ticks += stats.ticks;
            self.run.played_ticks += stats.played_ticks;
            self.run.events += stats.events;
            self.run.idle_events += stats.idle_events;
            *self.run.moves.get_or_insert(0) += stats.results.moves;
            add_up(&mut self.run.invariants, config.tallies(&stats.results));
            self.run
                .not_yet_reached
                .retain(|name| !stats.unreached.contains(name) && stats.routes.iter().all(|route| route.0 != *name));
            self.routes.extend(stats.routes);
            self.open.pop_front();
            self.run.next_tree += 1;
            let waiting = self.open.front_mut().map(|head| std::mem::take(&mut head.failures)).unwrap_or_default();
            self.queue.extend(waiting.into_iter().map(|(failure, tree, ticks)| (failure, tree, self.ticks + ticks)));
        }
    }
}
