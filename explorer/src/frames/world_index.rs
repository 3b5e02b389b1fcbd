//! A world, indexed for the checks and the search.

use std::hash::BuildHasher;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::Terrain;
use crate::engine::World;
use crate::scenario::Name;

/// The place of a layer among the world's, or a hash of a name that only a frame gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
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
}

pub(crate) struct WorldIndex {
    pub world: Arc<World>,
    pub kinds: Vec<KindInfo>,
    /// Bodies are neighbours within this share of their contact distance, plus both speeds.
    pub neighbour_share: f64,
    pub avoidance: f64,
    layers: Vec<Name>,
    /// By layer, then one for every other layer.
    terrains: Vec<Terrain>,
}

impl WorldIndex {
    pub fn new(world: Arc<World>, neighbour_share: f64, avoidance: f64) -> Self {
        let blocked = world.solids.iter().flat_map(|solid| solid.blocks.iter().flatten());
        let layers: Vec<Name> = world.kinds.values().map(|kind| &kind.layer).chain(blocked).unique().cloned().collect();
        let terrains = layers.iter().map(Some).chain([None]).map(|layer| Terrain::new(&world, layer)).collect();
        let mut world_index = Self { world, kinds: Vec::new(), neighbour_share, avoidance, layers, terrains };
        let facts = world_index.world.kinds.iter().map(|(name, kind)| KindInfo {
            name: name.clone(),
            radius: kind.radius,
            speed: kind.speed,
            layer: world_index.layer(&kind.layer),
        });
        world_index.kinds = facts.collect();
        world_index
    }

    pub fn layer(&self, name: &Name) -> LayerId {
        let known = self.layers.iter().position(|layer| layer == name);
        LayerId(known.map_or_else(|| FxBuildHasher.hash_one(name) as u32 | 1 << 31, |place| place as u32))
    }

    /// The solids that stop `layer`.
    #[inline]
    pub fn terrain(&self, layer: LayerId) -> &Terrain {
        &self.terrains[(layer.0 as usize).min(self.layers.len())]
    }
}
