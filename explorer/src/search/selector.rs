//! Chooses the vertex to extend, and what to try there.

use std::hash::BuildHasher;

use indexmap::IndexMap;
use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};
use rstar::RTree;
use rstar::primitives::GeomWithData;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Rng, SearchSpace};
use crate::checks::CheckResults;
use crate::frames::{Scene, Track};
use crate::math::Vec2;
use crate::scenario::{Name, Verb};

/// For each verb and sort of change.
const MAX_PROBES: u32 = 4;
const MAX_QUEUED: usize = 64;
/// A vertex earns one more edge for each time that a body could go this many radii on the way to it.
const RADII_PER_EXTRA_EDGE: u32 = 30;
const MAX_EXTRA_EDGES: u32 = 6;
const TOURNAMENT: usize = 6;
/// How often the way to a margin's lowest point is varied, unless that gives a lower one.
const MAX_VARIATIONS: u32 = 48;
/// The root's weight halves once a tree has this many vertices, so large trees go deep.
const SHALLOW_VERTICES: u32 = 512;

/// What to try from a vertex.
#[derive(Clone, Copy)]
pub(super) enum Intent {
    Generate,
    /// Draw the focus toward a point.
    HeadFor(Vec2),
    /// Do this to the focus, at the moment when it has just changed.
    Probe(Verb),
    /// Play the way to this vertex again, slightly changed.
    Mutate,
}

#[derive(Clone, Copy)]
pub(super) struct Selection {
    pub vertex: usize,
    pub focus: Option<i64>,
    pub intent: Intent,
}

/// A vertex that may be chosen, with the rarest cell that it is in.
struct Candidate {
    vertex: usize,
    focus: i64,
    cell: u64,
    times_chosen: u32,
}

/// The vertex at which one of the engine's own margins was lowest.
struct MarginMinimum {
    margin: f64,
    vertex: usize,
    events: usize,
    tries_left: u32,
}

#[derive(Default)]
pub(super) struct Selector {
    /// How often each cell of place or behaviour has been seen.
    cells: FxHashMap<u64, u32>,
    /// The earliest tick at which each cell of ground was reached.
    arrivals: FxHashMap<usize, u32>,
    places: RTree<GeomWithData<[f64; 2], (usize, i64)>>,
    /// The rig's margins are not here: their lows are mostly an engine's everyday behaviour.
    lows: IndexMap<Name, MarginMinimum>,
    candidates: Vec<Candidate>,
    queue: Vec<Selection>,
    last: Option<Selection>,
    /// The weights of the root, the nearest vertex, a rare one and the last one.
    weights: [u32; 4],
}

impl Selector {
    pub fn new(space: &SearchSpace, rng: &mut Rng) -> Self {
        let weights = if space.must_travel { [16, 4, 4, 2] } else { [96, 1, 4, 2] };
        let mut weights = weights.map(|weight| weight << rng.random_range(0..2));
        let world = space.world();
        if world.resumes && !world.snapshots {
            // Every vertex but the root and the last costs a replay from frame 0.
            weights[3] = 4 * (weights[1] + weights[2]).max(weights[3]);
        }
        Self { weights, ..Self::default() }
    }

    pub fn choose(&mut self, space: &SearchSpace, rng: &mut Rng) -> Selection {
        let selection = rng.random_bool(0.6).then(|| self.queue.pop()).flatten();
        let mut weights = self.weights;
        weights[0] = (weights[0] * SHALLOW_VERTICES / (SHALLOW_VERTICES + self.candidates.len() as u32)).max(2);
        let selection = selection.or_else(|| self.descend(rng));
        let selection = selection.or_else(|| match [0, 1, 2, 3].choose_weighted(rng, |&way| weights[way]) {
            Ok(1) => self.nearest(space, rng),
            Ok(2) => self.rare(rng),
            Ok(3) => self.last,
            _ => None,
        });
        selection.unwrap_or(Selection { vertex: 0, focus: None, intent: Intent::Generate })
    }

    /// Goes on down a margin that has been falling.
    fn descend(&mut self, rng: &mut Rng) -> Option<Selection> {
        let low =
            self.lows.values_mut().filter(|low| low.tries_left > 0).choose(rng).filter(|_| rng.random_bool(0.4))?;
        low.tries_left -= 1;
        Some(Selection { vertex: low.vertex, focus: None, intent: Intent::Mutate })
    }

    /// The step of a rapidly exploring random tree.
    fn nearest(&self, space: &SearchSpace, rng: &mut Rng) -> Option<Selection> {
        let anywhere = space.bounds.across(rng.random(), rng.random());
        let sample = space.landmarks.choose(rng).copied().filter(|_| rng.random_bool(0.3)).unwrap_or(anywhere);
        let (vertex, body) = self.places.nearest_neighbor(&sample.into())?.data;
        Some(Selection { vertex, focus: Some(body), intent: Intent::HeadFor(sample) })
    }

    /// As in Go-Explore: the less a cell has been seen and tried, the likelier.
    fn rare(&mut self, rng: &mut Rng) -> Option<Selection> {
        let entrants = (0..TOURNAMENT.min(self.candidates.len())).map(|_| rng.random_range(0..self.candidates.len()));
        let best = entrants.min_by_key(|&entrant| {
            self.cells[&self.candidates[entrant].cell] + 2 * self.candidates[entrant].times_chosen
        })?;
        let candidate = &mut self.candidates[best];
        candidate.times_chosen += 1;
        Some(Selection { vertex: candidate.vertex, focus: Some(candidate.focus), intent: Intent::Generate })
    }

    /// Takes note of a new vertex. `triggered_by` is the body whose doings ended its edge.
    pub fn note(&mut self, space: &SearchSpace, vertex: usize, scene: &Scene, triggered_by: Option<i64>) {
        let mut rarest: Option<(u32, u64, i64)> = None;
        for track in scene.tracks.iter().filter(|track| !track.is_fixed) {
            let ground = space.coverage.cell(track.now.at);
            let earliest = self.arrivals.entry(ground).or_insert(u32::MAX);
            if scene.tick < *earliest / 2 && track.name.is_some() {
                self.places.insert(GeomWithData::new(track.now.at.into(), (vertex, track.id)));
                *earliest = scene.tick;
            }
            for cell in [FxBuildHasher.hash_one(ground), behaviour(space, track)] {
                let seen = (self.count(cell), cell, track.id);
                rarest = Some(rarest.map_or(seen, |rarest| rarest.min(seen)));
            }
        }
        self.candidates.extend(rarest.map(|(_, cell, focus)| Candidate { vertex, focus, cell, times_chosen: 0 }));
        let selection = |focus, intent| Selection { vertex, focus, intent };
        self.last = Some(selection(triggered_by, Intent::Generate));
        if let Some(track) = triggered_by.and_then(|body| scene.track(body)) {
            self.queue.push(selection(triggered_by, Intent::Generate));
            for &verb in space
                .world()
                .events
                .iter()
                .filter(|&&verb| !track.is_fixed || matches!(verb, Verb::Remove | Verb::Spawn))
            {
                let tries =
                    self.count(FxBuildHasher.hash_one((verb, track.is_fixed, track.was.state, track.now.state)));
                self.queue.extend((tries <= MAX_PROBES).then(|| selection(triggered_by, Intent::Probe(verb))));
            }
        }
        self.queue.drain(..self.queue.len().saturating_sub(MAX_QUEUED));
    }

    /// Where bodies must travel, the last vertex gets more edges at once, the more ticks its own took.
    pub fn note_cost(&mut self, space: &SearchSpace, ticks: u32) {
        let count = (ticks / (RADII_PER_EXTRA_EDGE * space.radius_ticks)).min(MAX_EXTRA_EDGES);
        self.queue.extend(self.last.filter(|_| space.must_travel).iter().cycle().take(count as usize));
    }

    /// Takes note of the engine's own margins on the way to a vertex, which took this many events.
    pub fn note_margins(&mut self, vertex: usize, events: usize, results: &CheckResults) {
        for (name, margin) in results.custom_lowest() {
            let low = self.lows.entry(name.clone()).or_insert(MarginMinimum { margin, vertex, events, tries_left: 0 });
            if margin < low.margin {
                *low = MarginMinimum { margin, vertex, events, tries_left: MAX_VARIATIONS };
            } else if margin == low.margin && events < low.events {
                // With fewer events, more of the variations fall on the one that matters.
                low.vertex = vertex;
                low.events = events;
            }
        }
    }

    fn count(&mut self, cell: u64) -> u32 {
        *self.cells.entry(cell).and_modify(|count| *count += 1).or_insert(1)
    }
}

/// What a body is doing, and what it touches.
fn behaviour(space: &SearchSpace, track: &Track) -> u64 {
    let pose = &track.now;
    let is_at_solid = space.config.world_index.distance_to_wall(track, pose, pose.radius) < pose.radius;
    let is_slow = track.step_length < pose.speed / 2.0;
    let crowding = (u32::from(pose.mobile_neighbours) + 1).ilog2();
    FxBuildHasher.hash_one((
        track.kind,
        track.was.state,
        pose.state,
        crowding,
        pose.has_fixed_neighbour,
        is_at_solid,
        is_slow,
    ))
}
