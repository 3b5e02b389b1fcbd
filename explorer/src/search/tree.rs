//! One tree. A vertex is a world state with the checks' running state; an edge is a few events and
//! some ticks of the engine's real step code.

use std::ops::ControlFlow;
use std::rc::Rc;

use anyhow::Result;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::compose::Composer;
use super::guide::{Guide, Intent, Lead};
use super::swarm::Swarm;
use super::{Failure, Field, Rng, Strategy};
use crate::checks::{Comparison, Invariant, Judge, Trial, Until, Verdict, Violation};
use crate::engine::{Engine, Request, Snapshot, State};
use crate::frames::{Scene, Track};
use crate::scenario::{Event, Point, Scenario};

/// A tree stops adding vertices once they hold this many bodies, which bounds its memory.
const MOST_HELD_BODIES: usize = 100_000;

/// The share of the ticks that goes to the checks across runs.
const ACROSS_RUNS_SHARE: f64 = 0.35;

struct Vertex {
    /// The edge that ends here. The root has none.
    edge: Option<usize>,
    parent: usize,
    judge: Judge,
    snapshot: Option<Snapshot>,
    /// That of the edge that ends here.
    swarm: Rc<Swarm>,
    has_waited: bool,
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
    pub broke: Option<crate::scenario::Name>,
}

/// What a tree did.
#[derive(Default)]
pub(crate) struct Harvest {
    pub verdict: Verdict,
    pub edges: Vec<Edge>,
    pub ticks: u64,
    pub events: u64,
    pub idle_events: u64,
}

/// A moment at which an edge ends early, so that the next events fall on it.
#[derive(Clone, Copy)]
enum Cue {
    Becomes(State),
    StateChange,
    Contact,
    Arrival,
}

impl Cue {
    const ALL: [Self; 6] = [
        Self::Becomes(State::Forced),
        Self::Becomes(State::Holding),
        Self::Becomes(State::Moving),
        Self::StateChange,
        Self::Contact,
        Self::Arrival,
    ];

    fn is_given_by(self, track: &Track) -> bool {
        let (was, now) = (&track.was, &track.now);
        match self {
            Self::Becomes(state) => was.state != state && now.state == state,
            Self::StateChange => was.state != now.state || was.layer != now.layer,
            Self::Contact => {
                now.mobile_neighbours > was.mobile_neighbours || now.has_fixed_neighbour && !was.has_fixed_neighbour
            }
            Self::Arrival => track.is_new,
        }
    }
}

/// An edge before it is played.
struct Plan {
    vertex: usize,
    /// How many of the events lead to the vertex.
    prefix: usize,
    ticks: u32,
    cue: Option<Cue>,
    focus: Option<i64>,
}

pub(crate) struct Tree<'a> {
    field: &'a Field,
    rng: Rng,
    /// That of the edge in hand.
    swarm: Rc<Swarm>,
    guide: Guide,
    vertices: Vec<Vertex>,
    held_bodies: usize,
    failed_edges: usize,
    /// The engine did not come back to a vertex, so every edge is judged from frame 0.
    is_unsteady: bool,
    /// The scenario of the edge in hand.
    events: Vec<Event>,
    pub harvest: Harvest,
}

impl<'a> Tree<'a> {
    /// `root` has seen frame 0.
    pub fn new(field: &'a Field, root: &Judge, seed: u64, stream: u64) -> Self {
        let mut rng = Rng::seed_from_u64(seed);
        rng.set_stream(stream);
        let swarm = Rc::new(Swarm::uniform(field));
        let vertices = vec![Vertex {
            edge: None,
            parent: 0,
            judge: root.clone(),
            snapshot: None,
            swarm: swarm.clone(),
            has_waited: false,
        }];
        let (guide, (held_bodies, failed_edges, is_unsteady, events, harvest)) =
            (Guide::new(field, &mut rng), Default::default());
        Self { field, rng, swarm, guide, vertices, held_bodies, failed_edges, is_unsteady, events, harvest }
    }

    /// Grows one edge, and gives what broke on it.
    pub fn extend(&mut self, engine: &mut dyn Engine) -> Result<Vec<Failure>> {
        let plan = self.plan();
        let (mut trial, cued) = self.play(engine, &plan)?;
        let (start, last_tick) = (self.vertices[plan.vertex].judge.scene.tick, trial.next_tick.saturating_sub(1));
        let snapshot = engine.take_snapshot();
        if trial.verdict.violations.is_empty() {
            self.events.retain(|event| event.tick < last_tick);
            self.compare_runs(engine, &mut trial.verdict, last_tick.saturating_sub(start), last_tick)?;
        }
        let (scene, violations) = (&trial.judge.scene, &trial.verdict.violations);
        let culprit = violations.first().and_then(|violation| violation.bodies.first().copied());
        self.harvest.verdict.absorb(&trial.verdict);
        self.harvest.ticks += u64::from(last_tick.saturating_sub(start));
        self.harvest.events += trial.events;
        self.harvest.idle_events += trial.idle_events;
        self.harvest.edges.push(Edge {
            parent: self.vertices[plan.vertex].edge,
            events: self.events[plan.prefix.min(self.events.len())..].into(),
            ticks: violations.first().map_or(last_tick, |violation| violation.tick),
            line: self.line(&plan, scene, culprit.or(plan.focus)),
            broke: violations.first().map(|violation| violation.invariant.clone()),
        });
        let scenario = || Scenario { ticks: plan.ticks, ..self.last_scenario() };
        let failures: Vec<_> =
            violations.iter().map(|violation| Failure::new(scenario(), violation.clone(), scene)).collect();
        self.failed_edges += usize::from(!failures.is_empty());
        let can_go_on = failures.is_empty() && !trial.is_over && last_tick < self.swarm.horizon_ticks;
        if can_go_on && self.held_bodies < MOST_HELD_BODIES && self.field.strategy == Strategy::Rrt {
            self.held_bodies += scene.tracks.len() + 4;
            self.guide.note(self.field, self.vertices.len(), scene, &trial.verdict, cued);
            let edge = Some(self.harvest.edges.len() - 1);
            self.vertices.push(Vertex {
                edge,
                parent: plan.vertex,
                judge: trial.judge,
                snapshot,
                swarm: self.swarm.clone(),
                has_waited: false,
            });
        }
        Ok(failures)
    }

    /// The scenario of the last edge.
    pub fn last_scenario(&self) -> Scenario {
        let ticks = self.harvest.edges.last().map_or(0, |edge| edge.ticks);
        Scenario { engine: self.field.world().name.clone(), ticks, events: self.events.clone() }
    }

    fn plan(&mut self) -> Plan {
        let lead = self.guide.choose(self.field, &mut self.rng);
        let plan = self.compose(lead);
        let is_a_wait = self.events.len() == plan.prefix;
        if is_a_wait && std::mem::replace(&mut self.vertices[plan.vertex].has_waited, true) {
            return self.compose(Lead { vertex: 0, focus: None, intent: Intent::Improvise });
        }
        plan
    }

    fn compose(&mut self, Lead { vertex: chosen, focus, intent }: Lead) -> Plan {
        let mut path: Vec<_> =
            std::iter::successors(Some(chosen), |&at| (at > 0).then(|| self.vertices[at].parent)).collect();
        path.reverse();
        let back = if let Intent::Vary = intent { 1 + self.rng.random::<u32>().trailing_zeros() as usize } else { 0 };
        let kept = path.len().saturating_sub(back).max(1);
        let events_to =
            |vertex: &usize| self.vertices[*vertex].edge.map_or(&[][..], |edge| &self.harvest.edges[edge].events);
        self.events.clear();
        path.iter().for_each(|vertex| self.events.extend_from_slice(events_to(vertex)));
        let (vertex, prefix) = (path[kept - 1], path[..kept].iter().map(|vertex| events_to(vertex).len()).sum());
        let failing = self.failed_edges as f64 / (self.harvest.edges.len() + 4) as f64;
        let is_new_swarm = self.field.strategy == Strategy::Rrt && chosen == 0;
        self.swarm = if is_new_swarm {
            Rc::new(Swarm::new(self.field, &mut self.rng, failing))
        } else {
            self.vertices[chosen].swarm.clone()
        };
        let scene = &self.vertices[vertex].judge.scene;
        let mut composer = Composer::new(self.field, &self.swarm, &mut self.rng, &mut self.events, scene);
        let longest = f64::from(self.swarm.longest_edge_ticks);
        let mut rest = composer.scale(longest / self.swarm.spread, longest);
        composer.focus = focus;
        match intent {
            _ if !composer.is_aimed() => {
                let count = composer.rng.random_range(1..=24);
                composer.improvise(count);
                rest = f64::from(self.swarm.horizon_ticks) * composer.rng.random::<f64>();
            }
            Intent::Improvise => {
                let most = f64::from(self.swarm.most_moves);
                let count = composer.scale(most / 6.0, most) as usize;
                composer.improvise(count);
            }
            Intent::HeadFor(point) => composer.head_for(point),
            Intent::Poke(verb) => rest = composer.poke(verb).map_or(rest, |()| longest),
            Intent::Wait => rest = self.field.rules.limits.stuck_ticks.min(self.field.horizon_ticks.into()),
            Intent::Vary => {
                composer.vary(prefix);
                rest = f64::from(self.vertices[chosen].judge.scene.tick - scene.tick) + rest / 4.0;
            }
        }
        let is_cued = matches!(intent, Intent::Improvise) && composer.is_aimed() && self.rng.random_bool(0.3);
        let last_event = self.events.last().map_or(0, |event| event.tick);
        let from = if let Intent::Vary = intent { scene.tick } else { last_event.max(scene.tick) };
        let ticks = (from + rest as u32).max(last_event.max(scene.tick) + 1);
        Plan { vertex, prefix, ticks, cue: Cue::ALL.choose(&mut self.rng).copied().filter(|_| is_cued), focus }
    }

    /// Also gives the body that gave the cue.
    fn play(&mut self, engine: &mut dyn Engine, plan: &Plan) -> Result<(Trial, Option<i64>)> {
        let (field, vertex) = (self.field, &self.vertices[if self.is_unsteady { 0 } else { plan.vertex }]);
        let (from, resume) = (vertex.judge.scene.tick, vertex.snapshot.as_ref());
        let request = Request { from, resume, ..Request::new(&field.world().name, &self.events, plan.ticks) };
        let mut trial = Trial { judge: vertex.judge.clone(), next_tick: from + 1, ..Trial::default() };
        let first_cue_tick =
            self.events.last().map_or(0, |event| event.tick + 1).max(self.vertices[plan.vertex].judge.scene.tick) + 1;
        let (mut cued, mut has_strayed) = (None, false);
        trial.hear(engine, &field.rules, request, Until::Failure, |frame, trial| {
            let scene = &trial.judge.scene;
            has_strayed = frame.tick == from && from > 0 && !scene.shows(frame);
            field.coverage.mark(scene);
            let cue = plan.cue.filter(|_| frame.tick >= first_cue_tick && trial.verdict.violations.is_empty());
            // From the newest body, which is the likeliest to be what the edge is about.
            cued = cue.and_then(|cue| scene.tracks.iter().rfind(|track| cue.is_given_by(track))).map(|track| track.id);
            if has_strayed || cued.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        if has_strayed {
            let invariant = if resume.is_some() { Invariant::Restore } else { Invariant::Determinism };
            let message = format!("At tick {from}, a second run of the same events had its bodies elsewhere.");
            (self.is_unsteady, trial.is_over) = (true, true);
            if field.rules.applies(invariant) {
                trial.verdict.settle(invariant, Some(Violation::new(invariant.name(), "", from, message)));
            }
        }
        Ok((trial, cued))
    }

    /// Now and then, holds the scenario in hand to the checks across runs.
    fn compare_runs(
        &mut self,
        engine: &mut dyn Engine,
        verdict: &mut Verdict,
        new_ticks: u32,
        ticks: u32,
    ) -> Result<()> {
        let rules = &self.field.rules;
        let invariants = Invariant::ACROSS_RUNS.into_iter().filter(|&invariant| rules.applies(invariant));
        let cost = (invariants.count() + 1) as f64 * f64::from(ticks.max(1));
        let is_due = self.rng.random::<f64>() < ACROSS_RUNS_SHARE * f64::from(new_ticks) / cost;
        if is_due {
            Comparison::judge(engine, rules, (&self.events, ticks), &Invariant::ACROSS_RUNS, verdict)
        } else {
            Ok(())
        }
    }

    fn line(&self, plan: &Plan, end: &Scene, focus: Option<i64>) -> [Point; 2] {
        let newest = end.tracks.iter().rev().find(|track| !track.is_fixed);
        let Some(track) = focus.and_then(|id| end.track(id)).or(newest) else {
            return [self.field.world().bounds.centre(); 2];
        };
        let spawn = self.events.iter().find(|event| track.name.is_some() && event.action.body() == track.name.as_ref());
        let spawned_at = spawn.and_then(|event| event.action.clone().place_mut().copied());
        let start = self.vertices[plan.vertex].judge.scene.track(track.id).map(|track| track.now.at);
        [start.or(spawned_at).unwrap_or(track.now.at), track.now.at]
            .map(|at| if at.is_finite() { at } else { Point::ZERO })
    }
}
