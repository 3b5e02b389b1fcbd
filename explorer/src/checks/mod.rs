//! The invariants, one checker a file. A check sees only the world line and the frames.
//!
//! Each gives a margin: 1 is far from breaking, 0 is the limit, and below that it is broken.

mod across;
mod bounds;
mod checked_run;
mod checker;
mod clip_through;
mod detour;
mod haunting;
mod intrusion;
mod invariant;
mod jitter;
mod limits;
mod pathfinder;
mod phantom_push;
mod propose;
mod recorded;
mod results;
mod spacing;
mod stuck;
mod teleport;
mod zigzag;

use std::sync::Arc;

pub(crate) use across::Comparison;
use anyhow::Result;
pub(crate) use checked_run::{CheckedRun, Until};
pub(crate) use checker::Checker;
pub(crate) use invariant::Invariant;
pub(crate) use limits::{ALL, LIMITS, Limits};
pub(crate) use propose::propose;
pub use recorded::{Judgement, check};
pub(crate) use results::{CheckResults, add_up};
pub use results::{Tallies, Tally, Violation};

use crate::engine::{Checks, State, World};
use crate::frames::{LayerId, Obstacle, Scene, Track, WorldIndex};
use crate::scenario::Point;

/// A world and the limits that it is held to.
pub(crate) struct CheckConfig {
    pub world_index: WorldIndex,
    pub limits: Limits,
    /// The user's changes to the limits.
    pub overrides: Checks,
    zigzag_cosine: f64,
    jitter_cosine: f64,
}

impl CheckConfig {
    pub fn new(world: Arc<World>, overrides: &Checks) -> Result<Self> {
        let limits = Limits::new(&world, overrides)?;
        Ok(Self {
            world_index: WorldIndex::new(world, limits.neighbour_share, limits.avoidance),
            zigzag_cosine: limits.zigzag_degrees.to_radians().cos(),
            jitter_cosine: limits.jitter_degrees.to_radians().cos(),
            limits,
            overrides: overrides.clone(),
        })
    }

    pub fn world(&self) -> &Arc<World> {
        &self.world_index.world
    }

    /// Whether `invariant` is on, and means anything in this world.
    pub fn applies(&self, invariant: Invariant) -> bool {
        let world = self.world();
        self.limits.is_on(invariant)
            && match invariant {
                Invariant::Mirror => world.mirror.is_some(),
                Invariant::Restore | Invariant::Order => {
                    invariant.variant().is_some_and(|own| world.variants.contains(&own))
                }
                _ => true,
            }
    }

    /// The checks across runs that apply.
    pub fn across_runs(&self) -> impl Iterator<Item = Invariant> + Clone {
        Invariant::ACROSS_RUNS.into_iter().filter(|&invariant| self.applies(invariant))
    }

    /// The same, less `determinism` where there is another, since any second run shows that too.
    pub fn quick_comparisons(&self) -> impl Iterator<Item = Invariant> {
        let is_alone = self.across_runs().count() == 1;
        self.across_runs().filter(move |&invariant| is_alone || invariant != Invariant::Determinism)
    }

    /// The tallies of the invariants that apply.
    pub fn tallies(&self, results: &CheckResults) -> Tallies {
        results
            .tallies()
            .filter(|(name, _)| Invariant::named(name).is_none_or(|invariant| self.applies(invariant)))
            .collect()
    }
}

/// One frame before the checks.
struct CheckContext<'a> {
    config: &'a CheckConfig,
    limits: &'a Limits,
    scene: &'a Scene,
    results: &'a mut CheckResults,
}

impl<'a> CheckContext<'a> {
    /// Takes one reading of one body, and says whether it is broken.
    #[inline]
    fn read(&mut self, invariant: Invariant, margin: f64) -> bool {
        self.results.read(invariant, 1, margin)
    }

    /// `detail` goes on from the first body's name to make the message.
    #[cold]
    fn report(
        &mut self,
        invariant: Invariant,
        cause: &str,
        bodies: &[&Track],
        margin: f64,
        detail: std::fmt::Arguments,
    ) {
        if !self.results.has(invariant.name(), cause) {
            let (tick, at) = (self.scene.tick, bodies[0].now.at);
            let message = format!("At tick {tick}, {} at {at} {detail}.", bodies[0].label(&self.config.world_index));
            let violation = Violation::new(invariant.name(), cause, tick, message);
            let bodies = bodies.iter().map(|track| track.id).collect();
            self.results.record(Violation { margin, bodies, at: Some(at), ..violation });
        }
    }

    /// What, other than mobile bodies, `track` is up against.
    fn surroundings(&self, track: &Track) -> &'static str {
        let reach = self.limits.neighbour_share * track.now.radius;
        match self.config.world_index.terrain(track.now.layer).room(track.now.at, reach) {
            _ if track.now.has_fixed_neighbour => "at a fixed body",
            room if room < reach => "at a solid",
            _ => "in the open",
        }
    }

    fn is_crowded(&self) -> bool {
        self.scene.mobile_count as f64 > self.limits.crowd_limit
    }

    /// The fixed bodies in the way of `track`, less any that stands on its goal. `radius` turns the
    /// contact distance into each one's radius.
    fn fixed_discs(
        &self,
        track: &Track,
        layer: LayerId,
        goal: Option<Point>,
        radius: impl Fn(f64) -> f64,
    ) -> Vec<Obstacle> {
        let fixed = self.scene.fixed_on(layer);
        let discs = fixed.map(|other| (self.beside(track, other.now.at), other.now.radius));
        let in_the_way = discs.filter(|&(at, own)| goal.is_none_or(|goal| at.distance(goal) >= own));
        in_the_way.map(|(at, own)| Obstacle::disc(at, radius(own + track.now.radius))).collect()
    }

    /// `point`, moved by whole laps of a wrapping world to where it is nearest to `track`.
    #[inline]
    fn beside(&self, track: &Track, point: Point) -> Point {
        let world = self.config.world();
        if world.wrap { track.now.at + world.between(track.now.at, point) } else { point }
    }

    /// The box that a centre may walk in, less `inset`.
    fn walkable_area(&self, inset: f64) -> Option<crate::engine::Rect> {
        let has_edges = self.limits.is_on(Invariant::Bounds) && !self.config.world().wrap;
        has_edges.then(|| self.config.world().bounds.grown(-inset))
    }

    #[inline]
    fn is_steady(&self, track: &Track, goal: Option<Point>) -> bool {
        let reach = self.limits.steady_radii * track.now.radius;
        match goal.zip(track.now.goal).map(|(then, now)| self.config.world().between(then, now)) {
            Some(shift) => shift.dot(shift) <= reach * reach,
            None => goal == track.now.goal,
        }
    }
}

/// The margin of a count that is broken once it reaches `limit`.
#[inline]
fn countdown(count: f64, limit: f64) -> f64 {
    1.0 - (count + 0.5) / limit.ceil()
}

impl Track {
    #[inline]
    fn is_ghost(&self) -> bool {
        self.now.state == State::Ghost
    }

    #[inline]
    fn top_speed(&self) -> f64 {
        self.was.speed.max(self.now.speed)
    }
}
