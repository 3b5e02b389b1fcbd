//! A world, indexed for the checks and the search.

use std::hash::BuildHasher;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::terrain::Terrain;
use crate::engine::{Expectation, Rect, Solid, World};
use crate::scenario::name::{folded, is_near_miss};
use crate::scenario::{Name, Point};

/// The place of a layer among the world's, or a hash of a name that only a frame gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LayerId(u32);

impl LayerId {
    /// One that no solid names.
    pub const OTHER: Self = Self(u32::MAX);
}

/// A kind, by its place in the world's list.
pub(crate) struct KindInfo {
    pub name: Name,
    pub radius: f64,
    pub speed: f64,
    pub layer: LayerId,
    /// Solids stop its surface, and not only its centre.
    pub has_shape: bool,
    /// Of a box.
    pub half_extents: Option<Point>,
    /// Infinite if it stops at once.
    pub acceleration: f64,
    /// Its outer radius over its `radius`.
    pub outer_ratio: f64,
}

pub(crate) struct WorldIndex {
    pub world: Arc<World>,
    pub kinds: Vec<KindInfo>,
    /// Bodies are neighbours within this share of their contact distance, plus both speeds.
    pub neighbour_share: f64,
    pub avoidance: f64,
    pub has_boxes: bool,
    pub(super) fatal_regions: Vec<Rect>,
    /// Those of the kinds, then those that only solids name.
    layers: Vec<Name>,
    /// By layer, then one for every other layer.
    terrains: Vec<Arc<Terrain>>,
}

impl WorldIndex {
    pub fn new(world: Arc<World>, neighbour_share: f64, avoidance: f64) -> Result<Self> {
        let layers = world.kinds.values().map(|kind| kind.layer.clone()).unique_by(|layer| folded(layer)).collect();
        let (kinds, terrains, has_boxes) = (Vec::new(), Vec::new(), false);
        let fatal = world.regions.values().filter(|region| region.expect == Expectation::Fatal);
        let fatal_regions = fatal.map(|region| region.rect).collect();
        let mut index = Self {
            world: world.clone(),
            fatal_regions,
            kinds,
            neighbour_share,
            avoidance,
            has_boxes,
            layers,
            terrains,
        };
        let mut unknown = Vec::new();
        for (number, solid) in world.solids.iter().enumerate() {
            for layer in solid.blocks.iter().flatten() {
                index.check_layer(layer).with_context(|| format!("world.solids[{number}].blocks"))?;
                unknown.extend(index.place_of(layer).is_none().then(|| layer.clone()));
            }
        }
        index.layers.extend(unknown.into_iter().unique_by(|layer| folded(layer)));
        index.terrains = index.terrains();
        for (name, kind) in &world.kinds {
            let (layer, half_extents) = (index.layer(&kind.layer), kind.shape.and_then(|shape| shape.half_extents()));
            index.has_boxes |= half_extents.is_some();
            index.kinds.push(KindInfo {
                name: name.clone(),
                radius: kind.radius,
                speed: kind.speed,
                layer,
                has_shape: kind.shape.is_some(),
                half_extents,
                acceleration: kind.acceleration.unwrap_or(f64::INFINITY),
                outer_ratio: half_extents.map_or(1.0, |half| half.length() / kind.radius),
            });
        }
        Ok(index)
    }

    /// A layer that no solid names shares the terrain of every other such layer.
    fn terrains(&self) -> Vec<Arc<Terrain>> {
        let names = |solid: &Solid, place| solid.blocks.iter().flatten().any(|layer| self.place_of(layer) == place);
        let build = |place: Option<usize>| {
            let solids = self.world.solids.iter().filter(|solid| solid.blocks.is_none() || names(solid, place));
            Arc::new(Terrain::new(&self.world, &solids.collect::<Vec<_>>()))
        };
        let common = build(None);
        let own = |place| match self.world.solids.iter().any(|solid| names(solid, Some(place))) {
            true => build(Some(place)),
            false => common.clone(),
        };
        (0..self.layers.len()).map(own).chain([common.clone()]).collect()
    }

    fn place_of(&self, name: &str) -> Option<usize> {
        let letters = |name| str::chars(name).filter(|letter| !" -_".contains(*letter)).flat_map(char::to_lowercase);
        let exact = self.layers.iter().position(|layer| layer == name);
        exact.or_else(|| self.layers.iter().position(|layer| letters(layer).eq(letters(name))))
    }

    /// Any name may be a layer, unless it looks like a slip for one that is declared. Layers are often numbered.
    pub(super) fn check_layer(&self, name: &str) -> Result<()> {
        let letters = |name: &str| name.replace(|letter: char| letter.is_ascii_digit(), "");
        let is_slip = |layer: &&Name| is_near_miss(name, layer) && letters(name) != letters(layer);
        match self.place_of(name).map_or_else(|| self.layers.iter().find(is_slip), |_| None) {
            Some(layer) => bail!("unknown layer `{name}`; the nearest is `{layer}`"),
            None => Ok(()),
        }
    }

    pub fn layer(&self, name: &Name) -> LayerId {
        LayerId(
            self.place_of(name)
                .map_or_else(|| FxBuildHasher.hash_one(folded(name)) as u32 | 1 << 31, |place| place as u32),
        )
    }

    /// The solids that stop `layer`.
    #[inline]
    pub fn terrain(&self, layer: LayerId) -> &Terrain {
        &self.terrains[(layer.0 as usize).min(self.layers.len())]
    }

    /// Whether the world line lets a body of this kind and team be spawned at `at`, other bodies apart.
    pub fn allows_spawn(&self, kind: usize, team: u32, at: Point) -> bool {
        let (world, kind) = (&self.world, &self.kinds[kind]);
        // A shape may be spawned at any angle.
        let own = if kind.has_shape { kind.radius * kind.outer_ratio } else { 0.0 };
        let least = own.max(world.spawn_clearance) + 1e-6 * kind.radius;
        let is_in_area = world.spawn_areas.is_empty() || world.spawn_areas_of(team).any(|area| area.contains(at));
        let is_anywhere = world.relocates && world.spawn_clearance == 0.0;
        world.bounds.contains(at)
            && is_in_area
            && (is_anywhere || self.terrain(kind.layer).distance(at, least) >= least)
    }
}
