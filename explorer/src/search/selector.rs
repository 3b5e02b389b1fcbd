//! Chooses the vertex to extend, and what to try there.

use indexmap::IndexMap;
use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};
use rstar::RTree;
use rstar::primitives::GeomWithData;
use rustc_hash::FxHashMap;

use super::{Rng, SearchSpace};
use crate::checks::CheckResults;
use crate::engine::State;
use crate::frames::Scene;
use crate::math::Vec2;
use crate::scenario::{Name, Verb};

/// For each verb and sort of change.
const MAX_PROBES: u32 = 4;
const MAX_QUEUED: usize = 64;
/// A vertex earns one more edge for each time that a body could go this many radii on the way to it.
const RADII_PER_EXTRA_EDGE: u32 = 30;
const MAX_EXTRA_EDGES: u32 = 6;
/// How often the way to a margin's lowest point is varied, unless that gives a lower one.
const MAX_VARIATIONS: u32 = 48;
/// The root's weight halves once a tree has this many vertices, so large trees go deep.
const SHALLOW_VERTICES: u32 = 512;

/// What to try from a vertex.
#[derive(Clone, Copy)]
pub(super) enum Intent {
    Generate,
    /// Send the focus to a point, if the world has a way to, and make moves there.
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

/// The vertex at which one of the engine's own margins was lowest.
struct MarginMinimum {
    margin: f64,
    vertex: usize,
    events: usize,
    tries_left: u32,
}

#[derive(Default)]
pub(super) struct Selector {
    /// How often each verb has been tried on a fixed or mobile body, as it went from one state to another.
    probes: FxHashMap<(Verb, bool, State, State), u32>,
    /// The earliest tick at which each cell of ground was reached.
    arrivals: FxHashMap<usize, u32>,
    places: RTree<GeomWithData<[f64; 2], (usize, i64)>>,
    /// The rig's margins are not here: their lows are mostly an engine's everyday behaviour.
    lows: IndexMap<Name, MarginMinimum>,
    /// Each vertex that has a mobile body, with the newest.
    candidates: Vec<Selection>,
    queue: Vec<Selection>,
    last: Option<Selection>,
    /// The weights of the root, the nearest vertex, any one and the last one.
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
            Ok(2) => self.candidates.choose(rng).copied(),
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

    /// Takes note of a new vertex. `triggered_by` is the body whose doings ended its edge.
    pub fn note(&mut self, space: &SearchSpace, vertex: usize, scene: &Scene, triggered_by: Option<i64>) {
        let selection = |focus, intent| Selection { vertex, focus, intent };
        for track in scene.tracks.iter().filter(|track| !track.is_fixed && track.name.is_some()) {
            let earliest = self.arrivals.entry(space.coverage.cell(track.now.at)).or_insert(u32::MAX);
            if scene.tick < *earliest / 2 {
                self.places.insert(GeomWithData::new(track.now.at.into(), (vertex, track.id)));
                *earliest = scene.tick;
            }
        }
        self.candidates.extend(scene.body_or_newest(None).map(|track| selection(Some(track.id), Intent::Generate)));
        self.last = Some(selection(triggered_by, Intent::Generate));
        if let Some(track) = triggered_by.and_then(|body| scene.track(body)) {
            self.queue.extend(self.last);
            let suits = |verb: &&Verb| !track.is_fixed || matches!(verb, Verb::Remove | Verb::Spawn);
            for &verb in space.world().events.iter().filter(suits) {
                let tries = self.probes.entry((verb, track.is_fixed, track.was.state, track.now.state)).or_default();
                *tries += 1;
                self.queue.extend((*tries <= MAX_PROBES).then(|| selection(triggered_by, Intent::Probe(verb))));
            }
        }
        self.queue.drain(..self.queue.len().saturating_sub(MAX_QUEUED));
    }

    /// Where bodies must travel and states can be kept, the last vertex gets more edges at once, the more ticks its own took.
    pub fn note_cost(&mut self, space: &SearchSpace, ticks: u32) {
        let count = (ticks / (RADII_PER_EXTRA_EDGE * space.radius_ticks)).min(MAX_EXTRA_EDGES);
        self.queue.extend(
            self.last.filter(|_| space.must_travel && space.world().snapshots).iter().cycle().take(count as usize),
        );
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
}
