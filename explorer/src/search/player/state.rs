//! The state of a search for the player, and the one function that plays ticks for it.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;

use super::agenda::Agenda;
use super::archive::{Archive, Key, Vertex};
use super::controls::Player;
use super::verdicts::Escape;
use crate::capacity::{MAX_EVENTS, MAX_TICKS};
use crate::checks::{CheckResults, CheckedRun, Checker, Invariant};
use crate::engine::{Expectation, Rect, Request, Reuse, Runner};
use crate::frames::{Footing, Ground, NodeId, Track, Walkable};
use crate::math::{Vec2, Vec3};
use crate::scenario::{Name, Scenario};
use crate::search::edge::PathRecorder;
use crate::search::failure::{Failure, circumstances};
use crate::search::{Edge, SearchSpace, Tree};

/// Edges past this many are only counted, unless they fail.
const MAX_LISTED_EDGES: usize = 50_000;

/// Which states of an excursion go into the archive.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keep {
    Nothing,
    /// Those that are about as early as a short route would be.
    Timely,
    /// Any that is the first of its block.
    First,
    /// All, and no shorter route replaces them, since the game may be in another state.
    All,
}

/// Where the current excursion has got to.
pub(super) struct Cursor {
    pub run: CheckedRun,
    /// The last vertex on its way, and how many events lead there.
    pub origin: Option<(usize, usize)>,
    /// Its last edge, and how many events that ends after.
    pub edge: Option<usize>,
    pub edge_events: usize,
    /// The tick of a snapshot that no vertex needs.
    spare_snapshot: Option<u32>,
    path: PathRecorder,
    pub feet: Vec3,
    pub node: Option<NodeId>,
    pub keep: Keep,
    /// The player is gone, or is somewhere that it should not be, so nothing more is played.
    pub is_stopped: bool,
    /// It was told to move on its last edge, and did not.
    pub is_still: bool,
}

pub(super) struct PlayerSearch<'s, 'a> {
    pub tree: &'s mut Tree<'a>,
    pub runner: &'s mut Runner,
    pub space: &'a SearchSpace,
    pub player: &'a Player,
    pub ground: &'a Ground,
    pub walkable: Walkable<'a>,
    pub archive: Archive<'a>,
    pub agenda: Agenda<'a>,
    pub cursor: Cursor,
    pub failures: Vec<Failure>,
    /// Moves stop on an error, so that they need not each pass it on.
    pub error: Option<anyhow::Error>,
    pub max_edges: u64,
    pub must_stop: &'s dyn Fn() -> bool,
    /// The `reached` regions that it has not yet got to.
    pub goals: Vec<(&'a Name, Rect)>,
    /// The vertices that may be in a trap, and the blocks that were held to that already.
    pub suspects: Vec<usize>,
    pub examined: FxHashSet<Key>,
    /// The components that it has been seen to get out of.
    pub safe: FxHashSet<usize>,
    pub escape: Option<Escape>,
    /// The ticks of random moves since it last reached a new place.
    pub fruitless_ticks: u64,
}

impl Cursor {
    pub fn new(checker: Checker) -> Self {
        Self {
            run: CheckedRun {
                next_tick: checker.scene.tick + 1,
                checker,
                results: CheckResults::for_edge(),
                ..CheckedRun::default()
            },
            origin: None,
            edge: None,
            edge_events: 0,
            spare_snapshot: None,
            path: PathRecorder::default(),
            feet: Vec3::ZERO,
            node: None,
            keep: Keep::First,
            is_stopped: false,
            is_still: false,
        }
    }
}

impl<'s, 'a> PlayerSearch<'s, 'a> {
    pub fn new(
        tree: &'s mut Tree<'a>,
        runner: &'s mut Runner,
        player: &'a Player,
        must_stop: &'s dyn Fn() -> bool,
    ) -> Self {
        let (space, ground) = (tree.space, tree.space.config.world_index.ground(player.kind));
        Self {
            tree,
            runner,
            space,
            player,
            ground,
            walkable: player.walkable(space),
            archive: Archive::new(ground),
            agenda: Agenda::new(ground, player.cell_ticks),
            cursor: Cursor::new(space.root.clone()),
            failures: Vec::new(),
            error: None,
            max_edges: u64::MAX,
            must_stop,
            goals: space.world().regions_that(Expectation::Reached).collect(),
            suspects: Vec::new(),
            examined: FxHashSet::default(),
            safe: FxHashSet::default(),
            escape: None,
            fruitless_ticks: 0,
        }
    }

    pub fn is_spent(&self) -> bool {
        self.error.is_some() || self.tree.stats.edge_count() >= self.max_edges || (self.must_stop)()
    }

    pub fn tick(&self) -> u32 {
        self.cursor.run.last_tick()
    }

    pub fn body(&self) -> Option<&Track> {
        self.cursor.run.checker.scene.named(&self.player.name)
    }

    /// On something, or at rest in the air, where solids that the world line leaves out may bear it.
    pub fn is_settled(&self) -> bool {
        self.body().is_some_and(|body| body.is_standing(&self.space.config.world_index) || body.rise == 0.0)
    }

    pub fn scenario(&self) -> Scenario {
        let mut scenario =
            Scenario { engine: self.space.world().name.clone(), ticks: 0, events: self.tree.events.clone() };
        scenario.end_at(self.tick());
        scenario
    }

    /// Begins an excursion at `vertex`, or at frame 0.
    pub fn start_from(&mut self, vertex: Option<usize>) {
        self.release_spare_snapshot();
        let own = vertex.map(|vertex| &self.archive.vertices[vertex]);
        self.cursor = Cursor::new(own.and_then(|own| own.checker.as_deref()).unwrap_or(&self.space.root).clone());
        self.cursor.edge = own.and_then(|own| own.edge);
        self.cursor.node = own.and_then(|own| own.node);
        self.cursor.is_stopped = own.is_some_and(|own| own.checker.is_none());
        self.tree.events.clear();
        if let Some(vertex) = vertex {
            self.archive.write_route(vertex, &mut self.tree.events);
            self.cursor.origin = Some((vertex, self.tree.events.len()));
            self.cursor.edge_events = self.tree.events.len();
        }
        self.cursor.feet = self.body().map_or(self.player.start, |body| body.feet(&self.space.config.world_index));
    }

    fn release_spare_snapshot(&mut self) {
        if let Some(tick) = self.cursor.spare_snapshot.take() {
            self.runner.release(&self.tree.events, tick);
        }
    }

    /// Plays one edge.
    pub fn play(&mut self, ticks: u32) {
        self.cursor.is_stopped |=
            self.is_spent() || self.tick() + ticks > MAX_TICKS || self.tree.events.len() >= MAX_EVENTS;
        if self.cursor.is_stopped {
            return;
        }
        let (start, first_tick, places) = (self.cursor.feet, self.tick(), self.archive.places);
        if let Err(error) = self.play_frames(first_tick + ticks) {
            self.error = Some(error);
            self.cursor.is_stopped = true;
            return;
        }
        self.release_spare_snapshot();
        self.cursor.spare_snapshot = Some(self.tick());
        let is_told = self.body().is_some_and(|body| body.steered != Vec2::ZERO);
        self.cursor.is_still = is_told && self.cursor.feet.distance(start) < self.walkable.profile.radius / 20.0;
        if self.archive.places > places {
            self.fruitless_ticks = 0;
        }
        self.tree.stats.ticks += u64::from(self.tick() - first_tick);
        self.close_edge();
        if !self.cursor.is_stopped && self.is_settled() {
            self.arrive();
        }
    }

    fn play_frames(&mut self, ticks: u32) -> anyhow::Result<()> {
        let Self { space, player, ground, walkable, archive, agenda, cursor, goals, escape, .. } = self;
        let (world_index, from, mut has_diverged) = (&space.config.world_index, cursor.run.last_tick(), false);
        let request = Request { from, reuse: Reuse::Any, keep: true, ..Request::new(&self.tree.events, ticks) };
        let (mut reached, mut located) = (Vec::new(), None);
        cursor.run.play(self.runner, &space.config, request, |frame, run| {
            let scene = &run.checker.scene;
            if frame.tick == from {
                has_diverged = space.has_diverged(scene, frame);
                return if has_diverged { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
            }
            let Some(body) = scene.named(&player.name).filter(|body| !body.is_displaced) else {
                return ControlFlow::Continue(());
            };
            cursor.feet = body.feet(world_index);
            cursor.path.follow(world_index, body);
            reached.extend(
                goals
                    .extract_if(.., |&mut (_, region)| body.has_met(world_index, region))
                    .map(|(name, _)| name.clone()),
            );
            if let Some(escape) = escape {
                escape.watch(space, body);
            }
            // The world line may leave out the solids that it stands on.
            let is_down = body.now.footing == Footing::Ground || body.now.footing != Footing::Body && body.rise == 0.0;
            let place = (ground.coordinates(body.now.at), (cursor.feet.z / walkable.profile.radius) as i32);
            if body.is_finished || !is_down {
                (cursor.node, located) = (None, None);
            } else if located.replace(place) != Some(place) || frame.tick == ticks {
                cursor.node = ground.locate(walkable, cursor.feet);
                archive.visit(cursor.feet, cursor.node);
                space.coverage.mark(scene);
                if let Some((node, marks)) = cursor.node.zip(space.ground_marks.as_ref()) {
                    marks.mark(ground, node, space.coverage.stamp());
                    agenda.tread(archive, node);
                }
            }
            ControlFlow::Continue(())
        })?;
        if has_diverged {
            space.record_divergence(self.runner, &mut cursor.run);
        }
        for name in reached {
            self.cursor.run.results.record(Invariant::Unreached, None);
            let route = (name, self.scenario());
            self.tree.stats.routes.push(route);
        }
        Ok(())
    }

    /// Hands on the readings and the failures of the edge that has just been played.
    pub fn close_edge(&mut self) {
        let (stats, cursor) = (&mut self.tree.stats, &mut self.cursor);
        let events = &self.tree.events[..self.tree.events.partition_point(|event| event.tick < cursor.run.last_tick())];
        let violations = &cursor.run.results.violations;
        let path = std::mem::take(&mut cursor.path).finish(violations);
        let failures = self.space.edge_failures(violations, (&cursor.run.checker.scene, events), &self.runner.restores);
        let is_listed = stats.edges.len() < MAX_LISTED_EDGES;
        if is_listed || !failures.is_empty() {
            let ticks = violations.iter().map(|violation| violation.tick).fold(cursor.run.last_tick(), u32::max);
            // The way to it may not have been listed.
            let (parent, own_events) =
                if is_listed { (cursor.edge, &events[cursor.edge_events.min(events.len())..]) } else { (None, events) };
            stats.edges.push(Edge { parent, events: own_events.into(), ticks, path, failures });
            cursor.edge = Some(stats.edges.len() - 1);
        } else {
            stats.unlisted_edges += 1;
        }
        cursor.edge_events = cursor.edge_events.max(events.len());
        self.take_results();
        let is_in_play = self.body().is_some_and(|body| !body.is_finished && !body.has_fallen_out);
        let is_due = self.player.prelude.is_empty()
            || self
                .tree
                .events
                .iter()
                .any(|event| event.tick < self.tick() && event.action.body() == Some(&self.player.name));
        self.cursor.is_stopped |= self.cursor.run.is_over || !is_in_play && is_due;
    }

    pub fn take_results(&mut self) {
        let (stats, run) = (&mut self.tree.stats, &mut self.cursor.run);
        let results = std::mem::replace(&mut run.results, CheckResults::for_edge());
        stats.results.absorb(&results);
        stats.events += std::mem::take(&mut run.events);
        stats.idle_events += std::mem::take(&mut run.idle_events);
        for violation in results.violations {
            use Invariant::*;
            // What lies beyond one of these was not reached by fair means.
            self.cursor.is_stopped |= violation.is_of(|own| matches!(own, ClipThrough | Bounds | Trespass | Launch));
            let mut scenario =
                Scenario { engine: self.space.world().name.clone(), ticks: 0, events: self.tree.events.clone() };
            scenario.end_at(self.tick().max(violation.tick));
            let (circumstances, restores) =
                (circumstances(&violation, &self.cursor.run.checker.scene), self.runner.restores.clone());
            self.failures.push(Failure { scenario, violation, circumstances, restores, edge: self.cursor.edge });
        }
    }

    /// Keeps the state if it is worth it, and takes up a component that is new.
    fn arrive(&mut self) {
        let Cursor { feet, node, keep, .. } = self.cursor;
        let is_borne = self.body().is_some_and(|body| body.now.footing == Footing::Body || body.is_displaced);
        if let Some(escape) = self.escape.as_mut().filter(|_| !is_borne) {
            let component = node.map(|node| self.ground.component(node));
            if escape
                .arrive(component.filter(|&component| is_safe(self.space, self.player, &self.safe, component)), feet)
            {
                self.cursor.is_stopped = true;
                return;
            }
        }
        if keep == Keep::Nothing || is_borne {
            return;
        }
        let (key, tick) = (self.archive.key(feet, node), self.tick());
        let new = node.filter(|&node| !self.agenda.is_entered[self.ground.component(node)]);
        let is_timely = node.is_none_or(|node| {
            u64::from(tick) <= u64::from(self.agenda.arrivals[node]) * 4 / 3 + 16 * u64::from(self.player.cell_ticks)
        });
        let is_wanted = match self.archive.tick_at(&key) {
            Some(old) => {
                tick < old - old / 5
                    && self.cursor.origin.is_none_or(|(vertex, _)| self.archive.vertices[vertex].tick < tick)
            }
            None => keep == Keep::First || is_timely || new.is_some(),
        };
        if is_wanted || keep == Keep::All {
            let vertex = self.store((keep != Keep::All).then_some(key));
            let is_suspect = new.is_some() || node.is_none() && self.ground.node_count() > 0;
            self.suspects.extend((is_suspect && self.escape.is_none()).then_some(vertex));
        }
        if let Some(node) = new {
            self.enter(node);
        }
    }

    /// Puts the cursor's state in the archive.
    pub fn store(&mut self, key: Option<Key>) -> usize {
        let (cursor, first) = (&self.cursor, self.cursor.origin.map_or(0, |origin| origin.1));
        let last = self.tree.events.partition_point(|event| event.tick < self.tick());
        let vertex = Vertex {
            parent: cursor.origin.map(|origin| origin.0),
            events: self.tree.events[first..last].into(),
            checker: Some(Box::new(cursor.run.checker.clone())),
            tick: self.tick(),
            node: cursor.node,
            edge: cursor.edge,
            times_chosen: 0,
        };
        let number = self.archive.insert(key, vertex);
        self.cursor.origin = Some((number, last));
        self.cursor.spare_snapshot = None;
        number
    }
}

/// Whether a component is the start's, is too large to be a trap, or has been left before.
pub(super) fn is_safe(space: &SearchSpace, player: &Player, known: &FxHashSet<usize>, component: usize) -> bool {
    let ground = space.config.world_index.ground(player.kind);
    known.contains(&component)
        || ground.members(component).len() as f64
            > space.config.limits.trapped_share * player.reachable_nodes(space) as f64
}
