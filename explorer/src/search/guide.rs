//! Chooses the vertex to extend, and what to try there.

use std::hash::BuildHasher;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rstar::RTree;
use rstar::primitives::GeomWithData;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Field, Rng};
use crate::checks::Verdict;
use crate::frames::{Scene, Track};
use crate::scenario::{Name, Point, Verb};

/// A margin below this is a near miss.
const NEAR_MISS: f64 = 0.45;
const MARGIN_LEVELS: f64 = 20.0;
/// For each verb and sort of change.
const MOST_POKES: u32 = 4;
const MOST_LEADS: usize = 64;
const TOURNAMENT: usize = 6;

/// What to try from a vertex.
#[derive(Clone, Copy)]
pub(super) enum Intent {
    Improvise,
    /// Draw the focus toward a point.
    HeadFor(Point),
    /// Do this to the focus, at the moment when it has just changed.
    Poke(Verb),
    /// Only let time pass, since a clock toward some limit may be running.
    Wait,
    /// Play the way to this vertex again, slightly changed.
    Vary,
}

#[derive(Clone, Copy)]
pub(super) struct Lead {
    pub vertex: usize,
    pub focus: Option<i64>,
    pub intent: Intent,
}

/// A vertex's claim to be chosen: the rarest thing about it.
struct Claim {
    vertex: usize,
    focus: i64,
    cell: u64,
    times_chosen: u32,
}

pub(super) struct Guide {
    /// How often each cell of place or behaviour has been seen.
    cells: FxHashMap<u64, u32>,
    /// The earliest tick at which each cell of ground was reached.
    arrivals: FxHashMap<usize, u32>,
    places: RTree<GeomWithData<[f64; 2], (usize, i64)>>,
    /// The level of each invariant's nearest miss.
    lowest: FxHashMap<Name, i32>,
    claims: Vec<Claim>,
    agenda: Vec<Lead>,
    last: Option<Lead>,
    /// The weights of the root, the nearest vertex, a rare one and the last one.
    weights: [u32; 4],
}

impl Guide {
    pub fn new(field: &Field, rng: &mut Rng) -> Self {
        let mut weights = [6, 1, 4, 2].map(|weight| weight << rng.random_range(0..2));
        if !field.world().spawn_areas.is_empty() {
            weights = [2, 8 * weights[1], weights[2], weights[3]];
        }
        let (cells, arrivals, places, lowest, claims, agenda, last) = Default::default();
        Self { cells, arrivals, places, lowest, claims, agenda, last, weights }
    }

    pub fn choose(&mut self, field: &Field, rng: &mut Rng) -> Lead {
        let lead = rng.random_bool(0.6).then(|| self.agenda.pop()).flatten();
        let lead = lead.or_else(|| match [0, 1, 2, 3].choose_weighted(rng, |&way| self.weights[way]) {
            Ok(1) => self.nearest(field, rng),
            Ok(2) => self.rare(rng),
            Ok(3) => self.last,
            _ => None,
        });
        lead.unwrap_or(Lead { vertex: 0, focus: None, intent: Intent::Improvise })
    }

    /// The step of a rapidly exploring random tree.
    fn nearest(&self, field: &Field, rng: &mut Rng) -> Option<Lead> {
        let anywhere = field.world().bounds.across(rng.random(), rng.random());
        let sample = field.landmarks.choose(rng).copied().filter(|_| rng.random_bool(0.3)).unwrap_or(anywhere);
        let (vertex, body) = self.places.nearest_neighbor(&sample.into())?.data;
        Some(Lead { vertex, focus: Some(body), intent: Intent::HeadFor(sample) })
    }

    /// As in Go-Explore: the less a cell has been seen and tried, the likelier.
    fn rare(&mut self, rng: &mut Rng) -> Option<Lead> {
        let rivals = (0..TOURNAMENT.min(self.claims.len())).map(|_| rng.random_range(0..self.claims.len()));
        let best =
            rivals.min_by_key(|&rival| self.cells[&self.claims[rival].cell] + 2 * self.claims[rival].times_chosen)?;
        let claim = &mut self.claims[best];
        claim.times_chosen += 1;
        Some(Lead { vertex: claim.vertex, focus: Some(claim.focus), intent: Intent::Improvise })
    }

    /// Takes note of a new vertex. `cued` is the body whose doings ended its edge.
    pub fn note(&mut self, field: &Field, vertex: usize, scene: &Scene, verdict: &Verdict, cued: Option<i64>) {
        let mut rarest: Option<(u32, u64, i64)> = None;
        for track in scene.tracks.iter().filter(|track| !track.is_fixed) {
            let ground = field.coverage.cell(track.now.at);
            let earliest = self.arrivals.entry(ground).or_insert(u32::MAX);
            if scene.tick < *earliest / 2 && track.name.is_some() {
                self.places.insert(GeomWithData::new(track.now.at.into(), (vertex, track.id)));
                *earliest = scene.tick;
            }
            for cell in [FxBuildHasher.hash_one(ground), behaviour(field, track)] {
                let seen = (self.count(cell), cell, track.id);
                rarest = Some(rarest.map_or(seen, |rarest| rarest.min(seen)));
            }
        }
        self.claims.extend(rarest.map(|(_, cell, focus)| Claim { vertex, focus, cell, times_chosen: 0 }));
        let lead = |focus, intent| Lead { vertex, focus, intent };
        self.last = Some(lead(cued, Intent::Improvise));
        if let Some(track) = cued.and_then(|body| scene.track(body)) {
            self.agenda.push(lead(cued, Intent::Improvise));
            for &verb in field
                .world()
                .events
                .iter()
                .filter(|&&verb| !track.is_fixed || matches!(verb, Verb::Remove | Verb::Spawn))
            {
                let tries =
                    self.count(FxBuildHasher.hash_one((verb, track.is_fixed, track.was.state, track.now.state)));
                self.agenda.extend((tries <= MOST_POKES).then(|| lead(cued, Intent::Poke(verb))));
            }
        }
        for (name, closest) in verdict.closest().filter(|(_, closest)| closest.margin < NEAR_MISS) {
            // Most near misses are an engine's everyday behaviour, so only a new low is followed up.
            let (level, lowest) =
                ((closest.margin * MARGIN_LEVELS) as i32, self.lowest.entry(name).or_insert(i32::MAX));
            if level < *lowest {
                *lowest = level;
                self.agenda.extend([Intent::Vary, Intent::Wait].map(|intent| lead(closest.body, intent)));
            }
        }
        self.agenda.drain(..self.agenda.len().saturating_sub(MOST_LEADS));
    }

    fn count(&mut self, cell: u64) -> u32 {
        *self.cells.entry(cell).and_modify(|count| *count += 1).or_insert(1)
    }
}

/// What a body is doing, and what it touches.
fn behaviour(field: &Field, track: &Track) -> u64 {
    let pose = &track.now;
    let is_at_solid = field.rules.stage.terrain(pose.layer).room(pose.at, pose.radius) < pose.radius;
    let is_slow = track.stride < pose.speed / 2.0;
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
