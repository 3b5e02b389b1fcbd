//! What each phase of a tick promises the next. These run in builds with debug assertions, as tests and fuzz targets are.

use super::ground::Terrain;
use super::neighbours::REST_OVERLAP;
use super::{Arena, Body, Layer, State};
use crate::geometry::{Direction, squared};

/// Comparing every pair is left out above this, so that a test of a large crowd stays quick.
const MAX_PAIRED_BODIES: usize = 40;

impl Arena {
    #[inline]
    fn asserted_bodies(&self) -> &[Body] {
        if self.faults.allow_assertions() { &self.bodies } else { &[] }
    }

    /// Steering takes a state and a heading as they are, and attacks take a target as it is.
    #[inline]
    pub(super) fn assert_decided(&self) {
        for body in self.asserted_bodies() {
            if let Some(target) = self.target_of(body) {
                assert!(target.team != body.team && target.state != State::Ghost, "{body:?} has an unfit target");
            }
            let goes = body.state == State::Moving || body.exit.is_some();
            assert!(goes || body.heading == Direction::NONE, "{body:?} has a heading, and does not go");
            assert!(body.state != State::Moving || !body.is_fixed(), "{body:?} is fixed, and walks");
            assert!(body.state != State::Forced || body.knock_ticks > 0, "{body:?} is forced by nothing");
        }
    }

    /// The list of pairs is kept for many ticks, and contact sees only what is on it.
    #[inline]
    pub(super) fn assert_neighbours_found(&self) {
        let bodies =
            Some(self.asserted_bodies()).filter(|bodies| bodies.len() <= MAX_PAIRED_BODIES).unwrap_or_default();
        let troops = bodies.iter().enumerate().filter(|(_, body)| !body.is_fixed() && body.state != State::Ghost);
        for (index, body) in troops.clone() {
            let overlaps = |(_, other): (usize, &Body)| {
                let is_near =
                    body.at.distance_squared(other.at) < squared(body.radius + other.radius - 2 * REST_OVERLAP);
                is_near && other.id != body.id && other.layer == body.layer
            };
            let is_found = self.scratch.mover_places[index].is_some();
            assert!(is_found || !troops.clone().any(overlaps), "{body:?} overlaps a troop that it does not know of");
        }
    }

    /// Routing and sliding both start from ground that a troop may stand on, and trust its clearance.
    #[inline]
    pub(super) fn assert_moved(&self) {
        for body in self.asserted_bodies().iter().filter(|body| !body.is_fixed()) {
            let (layout, at) = (&self.rules.layout, body.team.view(body.at));
            assert!(layout.bounds.contains(body.at), "{body:?} is outside the arena");
            if body.layer != Layer::Air {
                assert_eq!(layout.is_water(body.at), body.layer == Layer::Jump, "{body:?} is on the wrong layer");
                let terrain = Terrain::of(body, &self.rules, &self.ground);
                let is_covered = terrain.discs_round(at, 0).any(|disc| disc.covers(at));
                assert!(!is_covered || body.clearance < 0, "{body:?} is under a fixed body, and does not know it");
            }
        }
    }

    /// A snapshot leaves the buffers out, so nothing may be waiting in them.
    #[inline]
    pub(super) fn assert_tick_ended(&self) {
        let scratch = &self.scratch;
        debug_assert!(
            scratch.hits.is_empty() && scratch.parents.is_empty() && scratch.movers.is_empty() && !scratch.has_dead
        );
        for body in self.asserted_bodies() {
            assert!(body.hp > 0 && body.id.0 < self.next_id, "{body:?} should not be in the pool");
            assert!(body.target.is_none() || self.target_of(body).is_some(), "{body:?} has a target that is gone");
            assert!(body.alarm_tick >= self.alarm_tick, "{body:?} would sleep through its alarm");
        }
    }
}
