//! Turns the selector's choice into the events and length of an edge.

use std::rc::Rc;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::Strategy;
use super::generator::Generator;
use super::selector::{Intent, Selection};
use super::swarm::SwarmConfig;
use super::tree::{Tree, Vertex};
use crate::engine::State;
use crate::frames::Track;

/// A moment at which an edge ends early, so that the next events fall on it.
#[derive(Clone, Copy)]
pub(super) enum Trigger {
    Becomes(State),
    StateChange,
    Contact,
    Appearance,
}

impl Trigger {
    const ALL: [Self; 6] = [
        Self::Becomes(State::Forced),
        Self::Becomes(State::Holding),
        Self::Becomes(State::Moving),
        Self::StateChange,
        Self::Contact,
        Self::Appearance,
    ];

    pub fn is_given_by(self, track: &Track) -> bool {
        let (was, now) = (&track.was, &track.now);
        match self {
            Self::Becomes(state) => was.state != state && now.state == state,
            Self::StateChange => was.state != now.state || was.layer != now.layer,
            Self::Contact => {
                now.mobile_neighbours > was.mobile_neighbours || now.has_fixed_neighbour && !was.has_fixed_neighbour
            }
            Self::Appearance => track.is_new,
        }
    }
}

/// An edge before it is played.
pub(super) struct Plan {
    pub vertex: usize,
    /// How many of the events lead to the vertex.
    pub prefix: usize,
    pub ticks: u32,
    pub trigger: Option<Trigger>,
    pub focus: Option<i64>,
}

impl Tree<'_> {
    pub(super) fn plan(&mut self) -> Plan {
        let selection = self.selector.choose(self.space, &mut self.rng);
        let plan = self.plan_from(selection);
        let is_a_wait = self.events.len() == plan.prefix;
        if is_a_wait && std::mem::replace(&mut self.vertices[plan.vertex].has_waited, true) {
            return self.plan_from(Selection { vertex: 0, focus: None, intent: Intent::Generate });
        }
        plan
    }

    /// Makes the way to vertex `last` the current scenario. Gives the vertex that is `back` edges before it, and how many
    /// of the events lead to that.
    fn load_events(&mut self, last: usize, back: usize) -> (usize, usize) {
        let path: Vec<_> =
            std::iter::successors(Some(last), |&at| (at > 0).then(|| self.vertices[at].parent)).collect();
        let (start, mut prefix) = (path[back.min(path.len() - 1)], 0);
        self.events.clear();
        for &vertex in path.iter().rev() {
            self.events
                .extend_from_slice(self.vertices[vertex].edge.map_or(&[], |edge| &self.stats.edges[edge].events));
            prefix = if vertex == start { self.events.len() } else { prefix };
        }
        (start, prefix)
    }

    fn swarm_for(&mut self, Selection { vertex, focus, intent }: Selection) -> Rc<SwarmConfig> {
        if self.space.strategy == Strategy::Rrt && vertex == 0 {
            let failing = self.failed_body_ticks as f64 / (self.stats.results.mobile_bodies + 1) as f64;
            return Rc::new(SwarmConfig::new(self.space, &mut self.rng, failing));
        }
        let Vertex { swarm, checker, .. } = &self.vertices[vertex];
        let body = checker.scene.body_or_newest(focus);
        let near = match intent {
            Intent::HeadFor(point) => body.map(|body| point.at_height(body.now.height)),
            Intent::Generate if self.space.must_travel && self.rng.random_bool(0.75) => {
                body.map(|body| body.feet(&self.space.config.world_index))
            }
            _ => None,
        };
        near.map_or_else(|| swarm.clone(), |at| Rc::new(swarm.near(at, self.space, &mut self.rng)))
    }

    fn plan_from(&mut self, selection: Selection) -> Plan {
        let Selection { vertex: chosen, focus, intent } = selection;
        let back = if let Intent::Mutate = intent { 1 + self.rng.random::<u32>().trailing_zeros() as usize } else { 0 };
        let (vertex, prefix) = self.load_events(chosen, back);
        self.swarm = self.swarm_for(selection);
        let (world, scene) = (self.space.world(), &self.vertices[vertex].checker.scene);
        // The runner is not asked: shrinking between edges changes what it holds, and must not sway the tree.
        let is_kept = world.snapshots || world.resumes && chosen + 1 == self.vertices.len();
        let replay = if is_kept { 0.0 } else { f64::from(scene.tick) };
        self.refusals.pending.clear();
        let mut generator =
            Generator::new(self.space, &self.swarm, (&mut self.rng, &mut self.refusals), &mut self.events, scene);
        let mut rest = generator.log_uniform(generator.span / 2.0, generator.span);
        generator.focus = focus;
        generator.essential = &self.essential;
        match intent {
            _ if !generator.is_aimed() => {
                generator.generate();
                rest = f64::from(self.swarm.horizon_ticks) * generator.rng.random::<f64>();
            }
            Intent::Generate | Intent::HeadFor(_) => {
                if let (Intent::HeadFor(point), Some(verb)) = (intent, generator.order()) {
                    generator.regroup(verb, Some(point));
                }
                generator.generate();
                // A state that took long to replay is worth more moves.
                while f64::from(generator.tick - scene.tick) + rest < replay {
                    generator.tick += generator.log_uniform(generator.span, replay / 2.0) as u32;
                    generator.generate();
                }
                // What took long to set up is worth watching for a while.
                rest = rest.max(f64::from(generator.tick - scene.tick) / 4.0);
            }
            Intent::Probe(verb) => rest = generator.probe(verb).map_or(rest, |()| generator.span),
            Intent::Mutate => {
                generator.mutate(prefix);
                rest = f64::from(self.vertices[chosen].checker.scene.tick - scene.tick) + rest / 4.0;
            }
        }
        let has_trigger = matches!(intent, Intent::Generate) && self.rng.random_bool(self.swarm.trigger_chance);
        let last_event = self.events.last().map_or(0, |event| event.tick);
        let from = if let Intent::Mutate = intent { scene.tick } else { last_event.max(scene.tick) };
        let ticks =
            (from + if has_trigger { 2 * rest as u32 } else { rest as u32 }).max(last_event.max(scene.tick) + 1);
        Plan {
            vertex,
            prefix,
            ticks,
            trigger: Trigger::ALL.choose(&mut self.rng).copied().filter(|_| has_trigger),
            focus,
        }
    }
}
