//! The loop of a search for the player. An excursion starts at a vertex, and does one task.

use anyhow::Result;

use super::agenda::Task;
use super::state::{Keep, PlayerSearch};
use crate::capacity::MAX_SNAPSHOTS;
use crate::engine::{CancelToken, Runner};
use crate::math::Vec2;
use crate::scenario::Scenario;
use crate::search::play::Played;
use crate::search::{Failure, Tree};

/// A search has run out of new places once it has nothing left to try, and random moves have found none for as long as
/// it takes to cross this many cells, and one more for every two places.
const PATIENCE_CELLS: u64 = 200;
/// With a driven body near, it is this many times as patient.
const DRIVEN_PATIENCE: u64 = 8;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// It alone says which regions are unreached, so that a later tree's bad luck contradicts nothing.
    First,
    /// With how many came before it.
    Later(u32),
}

type OnEdge<'f, 'a> = &'f mut dyn FnMut(&mut Runner, &Tree<'a>, Vec<Failure>) -> Result<()>;

pub(crate) fn search_level<'a>(
    tree: &mut Tree<'a>,
    runner: &mut Runner,
    (role, edges): (Role, u64),
    cancel: &CancelToken,
    on_edge: OnEdge<'_, 'a>,
) -> Result<()> {
    let (space, must_stop) = (tree.space, || cancel.is_cancelled());
    let Some(player) = &space.player else { return Ok(()) };
    // Routes are long, so even the usual share of second runs is many ticks.
    tree.comparison_boost = 1.0;
    let mut search = PlayerSearch::new(tree, runner, player, &must_stop);
    search.max_edges = edges;
    if let Role::Later(number) = role {
        search.goals.clear();
        // A half, a quarter, three quarters, and so on: trees that grow side by side then sweep different ground.
        search.agenda.offset = f64::from(number.reverse_bits()) / f64::from(u32::MAX);
    }
    let mut played_before = search.runner.played_ticks;
    search.begin();
    for playthrough in &space.playthroughs {
        search.replay(playthrough, Keep::All);
    }
    loop {
        search.check_suspects();
        if !search.goals.is_empty() && search.is_exhausted() {
            search.judge_goals();
        }
        let is_done = search.is_spent() || search.archive.vertices.is_empty();
        search.tree.stats.played_ticks += search.runner.played_ticks - played_before;
        on_edge(search.runner, search.tree, std::mem::take(&mut search.failures))?;
        played_before = search.runner.played_ticks;
        if is_done {
            search.give_up_goals();
            return search.error.map_or(Ok(()), Err);
        }
        let ticks = search.excursion();
        search.compare_runs(ticks);
        search.check_if_held();
    }
}

impl PlayerSearch<'_, '_> {
    /// Makes the first vertex, where the player comes to rest.
    pub fn begin(&mut self) {
        self.note_start();
        self.replay(&Scenario { engine: "".into(), ticks: 2, events: self.player.prelude.clone() }, Keep::First);
        self.settle();
        if self.archive.vertices.is_empty() && !self.cursor.is_stopped {
            self.store(None);
        }
    }

    pub fn note_start(&mut self) {
        self.safe.extend(self.ground.locate(&self.walkable, self.player.start).map(|node| self.ground.component(node)));
    }

    /// Gives the ticks that it took.
    pub fn excursion(&mut self) -> u32 {
        let (before, (turn, task)) = (self.tree.stats.ticks, self.agenda.next(&self.archive));
        let is_random = matches!(task, Task::Random);
        match task {
            Task::Lead(lead, failures) => self.follow_lead(lead, failures),
            Task::Sweep(sweep, node) => self.sweep(sweep, node),
            Task::Random => self.wander(),
        }
        let ticks = self.tree.stats.ticks - before;
        // A random vertex of a large level is seldom in the cache, so its whole route is played again.
        let missed = 1.0 - MAX_SNAPSHOTS as f64 / self.archive.block_count().max(MAX_SNAPSHOTS) as f64;
        let replayed = if is_random { (missed * f64::from(self.tick())) as u64 } else { 0 };
        self.agenda.charge(turn, ticks + replayed);
        self.fruitless_ticks += if is_random { ticks.max(1) } else { 0 };
        ticks as u32
    }

    pub fn is_exhausted(&mut self) -> bool {
        let (space, archive) = (self.space, &self.archive);
        let mut driven = space.root.scene.tracks.iter().filter(|track| space.world().kinds[track.kind].driven);
        let has_driven = driven.any(|track| {
            archive.is_near(track.now.at, space.config.world_index.kinds[track.kind].profile.outer_radius)
        });
        let cells = (PATIENCE_CELLS + archive.places as u64 / 2) * if has_driven { DRIVEN_PATIENCE } else { 1 };
        self.agenda.is_empty(&mut self.archive) && self.fruitless_ticks > cells * u64::from(self.player.cell_ticks)
    }

    fn compare_runs(&mut self, new_ticks: u32) {
        if self.cursor.is_stopped || new_ticks == 0 {
            return;
        }
        let (mut played, restores) = (Played::from(std::mem::take(&mut self.cursor.run)), self.runner.restores.clone());
        self.error = self.tree.compare_runs(self.runner, &mut played, new_ticks, &restores).err();
        self.cursor.run = played.run;
        // A failure gets an edge of its own, so that the tree's page has it.
        if self.cursor.run.results.violations.is_empty() { self.take_results() } else { self.close_edge() }
    }

    /// A player that could not go on may only be against a wall, so it is told to go back.
    fn check_if_held(&mut self) {
        let key = self.archive.key(self.cursor.feet, self.cursor.node);
        let is_suspect = self.cursor.is_still && !self.cursor.is_stopped && self.cursor.keep != Keep::Nothing;
        let Some(way) = self.body().map(|body| body.steered).filter(|_| is_suspect && !self.examined.contains(&key))
        else {
            return;
        };
        let turning = self.space.world().kinds[self.player.kind].turning_distance();
        self.head(-way, self.ground.side);
        self.play(self.ticks_for(turning + self.walkable.profile.radius / 2.0) + 1);
        if self.cursor.is_still && way != Vec2::ZERO && self.examined.insert(key) {
            self.check_trap();
        }
    }
}
