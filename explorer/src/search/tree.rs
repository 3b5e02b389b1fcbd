//! One tree. A vertex is a world state with the checks' running state; an edge is a few events and
//! some ticks of the engine's real step code.

use std::rc::Rc;

use anyhow::Result;
use rand::SeedableRng;

use super::plan::Plan;
use super::play::Played;
use super::selector::Selector;
use super::swarm::Swarm;
use super::{Failure, Rng, SearchSpace, Strategy};
use crate::checks::{CheckResults, Checker};
use crate::engine::{Engine, Snapshot};
use crate::frames::Scene;
use crate::scenario::{Event, Name, Point, Scenario};

/// A tree stops adding vertices once they hold this many bodies, which bounds its memory.
const MAX_HELD_BODIES: usize = 100_000;

pub(super) struct Vertex {
    /// The edge that ends here. The root has none.
    pub edge: Option<usize>,
    pub parent: usize,
    pub checker: Checker,
    pub snapshot: Option<Snapshot>,
    /// That of the edge that ends here.
    pub swarm: Rc<Swarm>,
    pub has_waited: bool,
}

/// An edge with its exact input, and whether it succeeded, since neither follows from its ends.
#[derive(Clone, Debug)]
pub(crate) struct Edge {
    /// The edge that it goes on from, counted in its own tree.
    pub parent: Option<usize>,
    pub events: Vec<Event>,
    /// The frame that it ends on.
    pub ticks: u32,
    /// Where the body that it is about started and ended.
    pub line: [Point; 2],
    /// The invariant that it broke. Such an edge is never extended.
    pub broke: Option<Name>,
}

/// What a tree did.
#[derive(Default)]
pub(crate) struct TreeStats {
    pub results: CheckResults,
    pub edges: Vec<Edge>,
    pub ticks: u64,
    pub events: u64,
    pub idle_events: u64,
}

pub(crate) struct Tree<'a> {
    pub(super) space: &'a SearchSpace,
    pub(super) rng: Rng,
    /// That of the edge in hand.
    pub(super) swarm: Rc<Swarm>,
    pub(super) selector: Selector,
    pub(super) vertices: Vec<Vertex>,
    held_bodies: usize,
    pub(super) failed_edges: usize,
    /// The engine did not come back to a vertex, so every edge is judged from frame 0.
    pub(super) is_unsteady: bool,
    /// The scenario of the edge in hand.
    pub(super) events: Vec<Event>,
    /// The bodies of frame 0 whose removal was seen to end the game.
    pub(super) essential: Vec<Name>,
    /// The first trees compare runs more often, so that a short search does at all.
    pub(super) eagerness: f64,
    pub stats: TreeStats,
}

impl<'a> Tree<'a> {
    /// `root` has seen frame 0.
    pub fn new(space: &'a SearchSpace, root: &Checker, seed: u64, stream: u64) -> Self {
        let mut rng = Rng::seed_from_u64(seed);
        rng.set_stream(stream);
        let swarm = Rc::new(Swarm::uniform(space));
        let vertices = vec![Vertex {
            edge: None,
            parent: 0,
            checker: root.clone(),
            snapshot: None,
            swarm: swarm.clone(),
            has_waited: false,
        }];
        let (selector, (held_bodies, failed_edges, is_unsteady, events, essential, stats)) =
            (Selector::new(space, &mut rng), Default::default());
        let eagerness = 1.0 + 8.0 / (stream as f64 + 1.0).powi(2);
        Self {
            space,
            rng,
            swarm,
            selector,
            vertices,
            held_bodies,
            failed_edges,
            is_unsteady,
            events,
            essential,
            eagerness,
            stats,
        }
    }

    /// Grows one edge, and gives what broke on it.
    pub fn extend(&mut self, engine: &mut dyn Engine) -> Result<Vec<Failure>> {
        let plan = self.plan();
        let mut played = self.play(engine, &plan)?;
        let (start, last_tick) = (self.vertices[plan.vertex].checker.scene.tick, played.last_tick());
        let snapshot = engine.take_snapshot();
        if played.run.results.violations.is_empty() {
            if played.run.is_over && self.space.strategy == Strategy::Rrt {
                self.learn_essential(engine, last_tick)?;
            }
            self.events.retain(|event| event.tick < last_tick);
            self.compare_runs(engine, &mut played, last_tick.saturating_sub(start))?;
        }
        let Played { run, ticks, triggered_by, .. } = played;
        let (scene, violations) = (&run.checker.scene, &run.results.violations);
        let culprit = violations.first().and_then(|violation| violation.bodies.first().copied());
        self.stats.results.absorb(&run.results);
        self.stats.ticks += u64::from(last_tick.saturating_sub(start));
        self.stats.events += run.events;
        self.stats.idle_events += run.idle_events;
        self.stats.edges.push(Edge {
            parent: self.vertices[plan.vertex].edge,
            events: self.events[plan.prefix.min(self.events.len())..].into(),
            ticks: violations.first().map_or(last_tick, |violation| violation.tick),
            line: self.line(&plan, scene, culprit.or(plan.focus)),
            broke: violations.first().map(|violation| violation.invariant.clone()),
        });
        let scenario = || Scenario { ticks, ..self.last_scenario() };
        let failures: Vec<_> =
            violations.iter().map(|violation| Failure::new(scenario(), violation.clone(), scene)).collect();
        self.failed_edges += usize::from(!failures.is_empty());
        let can_go_on = failures.is_empty() && !run.is_over && last_tick < self.swarm.horizon_ticks;
        if can_go_on && self.held_bodies < MAX_HELD_BODIES && self.space.strategy == Strategy::Rrt {
            self.held_bodies += scene.tracks.len() + 4;
            self.selector.note(self.space, self.vertices.len(), scene, triggered_by);
            self.selector.note_margins(self.vertices.len(), self.events.len(), &run.results);
            let edge = Some(self.stats.edges.len() - 1);
            self.vertices.push(Vertex {
                edge,
                parent: plan.vertex,
                checker: run.checker,
                snapshot,
                swarm: self.swarm.clone(),
                has_waited: false,
            });
        }
        Ok(failures)
    }

    /// The scenario of the last edge.
    pub fn last_scenario(&self) -> Scenario {
        let ticks = self.stats.edges.last().map_or(0, |edge| edge.ticks);
        Scenario { engine: self.space.world().name.clone(), ticks, events: self.events.clone() }
    }

    fn line(&self, plan: &Plan, end: &Scene, focus: Option<i64>) -> [Point; 2] {
        let newest = end.tracks.iter().rev().find(|track| !track.is_fixed);
        let Some(track) = focus.and_then(|id| end.track(id)).or(newest) else {
            return [self.space.world().bounds.centre(); 2];
        };
        let spawn = self.events.iter().find(|event| track.name.is_some() && event.action.body() == track.name.as_ref());
        let spawned_at = spawn.and_then(|event| event.action.clone().place_mut().copied());
        let start = self.vertices[plan.vertex].checker.scene.track(track.id).map(|track| track.now.at);
        [start.or(spawned_at).unwrap_or(track.now.at), track.now.at]
            .map(|at| if at.is_finite() { at } else { Point::ZERO })
    }
}
