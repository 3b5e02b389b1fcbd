//! A world and the limits that it is held to.

use std::sync::Arc;

use anyhow::Result;

use super::invariant::Invariant;
use super::limits::Limits;
use super::results::{CheckResults, Tallies};
use super::violation::Site;
use crate::engine::{Checks, Expectation, Variant, World};
use crate::frames::WorldIndex;
use crate::scenario::{Point, Verb};

/// A solid or an edge is near a site within this many radii.
pub(crate) const NEAR_RADII: f64 = 8.0;

pub(crate) struct CheckConfig {
    pub world_index: WorldIndex,
    pub limits: Limits,
    /// The user's changes to the limits.
    pub overrides: Checks,
    pub(super) zigzag_cosine: f64,
    pub(super) jitter_cosine: f64,
    pub(super) snag_cosine: f64,
    /// By invariant, the ticks that a body must have been there for before it can break.
    pub(super) min_ticks: [u32; Invariant::COUNT],
}

impl CheckConfig {
    pub fn new(world: Arc<World>, overrides: &Checks) -> Result<Self> {
        let limits = Limits::new(&world, overrides)?;
        let min_ticks = Invariant::ALL.map(|invariant| match invariant {
            Invariant::Stacking => limits.stacking_ticks,
            Invariant::Overlap => limits.overlap_ticks,
            Invariant::Zigzag => limits.zigzag_turns + 1.0,
            Invariant::Jitter => limits.jitter_reversals + 1.0,
            Invariant::Stuck => limits.stuck_ticks,
            Invariant::Snag => limits.snag_ticks,
            _ => 0.0,
        });
        Ok(Self {
            world_index: WorldIndex::new(world, limits.neighbour_share, limits.avoidance)?,
            snag_cosine: limits.snag_degrees.to_radians().cos(),
            zigzag_cosine: limits.zigzag_degrees.to_radians().cos(),
            jitter_cosine: limits.jitter_degrees.to_radians().cos(),
            min_ticks: min_ticks.map(|ticks| ticks as u32),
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
                Invariant::Restore => self.variant(invariant).is_some() || world.snapshots || world.resumes,
                Invariant::Order => self.variant(invariant).is_some(),
                Invariant::Snag => world.takes(Verb::Steer) || world.events.is_empty(),
                Invariant::Trespass => world.regions_that(Expectation::Never).next().is_some(),
                Invariant::Unreached => world.regions_that(Expectation::Reached).next().is_some(),
                Invariant::Fell => world.up.is_some(),
                Invariant::Launch => {
                    world.up.is_some() && world.kinds.values().any(|kind| kind.jump.or(kind.step).is_some())
                }
                Invariant::Trapped => world.takes(Verb::Steer) && self.has_level(),
                Invariant::Bystander | Invariant::SpawnOrder => world.takes(Verb::Spawn),
                _ => true,
            }
    }

    /// Whether it matters where its bodies can get to, so that it is searched as a level is.
    pub fn has_level(&self) -> bool {
        let world = self.world();
        let has_goals = world.regions.values().any(|region| region.expect != Expectation::Fatal);
        !world.wrap && (world.up.is_some() || has_goals || !world.takes(Verb::Spawn))
    }

    /// The same by name, which may be that of an engine's own invariant.
    pub fn is_on(&self, name: &str) -> bool {
        Invariant::named(name).map_or_else(|| self.limits.is_custom_on(name), |invariant| self.applies(invariant))
    }

    /// How the engine plays the second run of `invariant`, where it can help with that.
    pub fn variant(&self, invariant: Invariant) -> Option<Variant> {
        let variant = match invariant {
            Invariant::Restore => Variant::Restore,
            Invariant::Order => Variant::Order,
            _ => return None,
        };
        self.world().variants.contains(&variant).then_some(variant)
    }

    /// The checks across runs that apply, and that every scenario can be held to.
    pub fn across_runs(&self) -> impl Iterator<Item = Invariant> + Clone {
        Invariant::ACROSS_RUNS
            .into_iter()
            .filter(|&invariant| self.applies(invariant) && !Invariant::REARRANGED.contains(&invariant))
    }

    /// The checks across runs that each need a second run of their own. Any second run also shows `determinism`, and a bad snapshot.
    pub fn quick_comparisons(&self) -> impl Iterator<Item = Invariant> {
        let own = self.across_runs().filter(|&own| own == Invariant::Mirror || self.variant(own).is_some());
        let plain = self.across_runs().next().filter(|_| own.clone().next().is_none());
        own.chain(plain)
    }

    /// The longest that any check takes to break.
    pub fn longest_wait(&self) -> u32 {
        let applying = Invariant::ALL.into_iter().filter(|&invariant| self.applies(invariant));
        applying.map(|invariant| self.min_ticks[invariant as usize]).max().unwrap_or(0)
    }

    /// The tallies of the invariants that apply.
    pub fn tallies(&self, results: &CheckResults) -> Tallies {
        results.tallies().filter(|(name, _)| self.is_on(name)).collect()
    }

    pub fn site(&self, kind: usize, at: Point) -> Site {
        let kind = &self.world_index.kinds[kind];
        let (reach, plan) = (NEAR_RADII * kind.radius, self.world_index.axes.plan(at));
        let near = |distance: f64| (distance < reach).then_some(distance.max(0.0));
        Site {
            at,
            kind: kind.name.clone(),
            to_solid: near(self.world_index.terrain(kind.layer).distance(plan, reach)),
            to_edge: near(self.world_index.bounds.depth(plan)),
            extent: None,
            has_company: false,
            with_fixed_body: false,
        }
    }
}
