//! The ground that a body could get to, in cells coarse enough to draw, and when each was first reached.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use indexmap::IndexMap;
use pathfinding::prelude::bfs_reach;
use rustc_hash::FxBuildHasher;

use super::SearchSpace;
use crate::frames::NodeId;
use crate::math::Vec3;

pub(crate) struct ReachMap {
    pub side: f64,
    /// In the rig's axes.
    pub middles: Vec<Vec3>,
    /// Each of the search's marks that counts, with the cell that it is in.
    members: Vec<(u32, u32)>,
}

impl ReachMap {
    pub fn new(space: &SearchSpace) -> Self {
        if space.axes.has_height() { Self::of_level(space) } else { Self::of_plane(space) }
    }

    /// Ground that solids cut off from every start, such as the sea round an island, is left out.
    fn of_plane(space: &SearchSpace) -> Self {
        let (coverage, terrain) = (&space.coverage, space.config.world_index.terrain(space.coverage.layer));
        let (count, columns, side) = (coverage.cell_count(), coverage.columns, coverage.side);
        let is_free = |cell: &usize| terrain.distance(coverage.middle(*cell), side) > 0.0;
        let areas = space.spawn_areas.iter().map(|area| space.axes.plan_of(area.rect));
        let spawns = areas.flat_map(|area| {
            let [first, last] = [area.low, area.high].map(|corner| coverage.cell(corner));
            let rows = first / columns..=last / columns;
            rows.flat_map(move |row| row * columns + first % columns..=row * columns + last % columns)
        });
        let starts = spawns.chain(space.root.scene.tracks.iter().map(|track| coverage.cell(track.now.at)));
        let starts: Vec<_> = starts.filter(is_free).map(Some).collect();
        let next = |cell: &Option<usize>| match *cell {
            None => starts.clone(),
            Some(cell) => {
                let (left, right) =
                    ((cell % columns > 0).then(|| cell - 1), ((cell + 1) % columns > 0).then_some(cell + 1));
                let beside =
                    [left, right, cell.checked_sub(columns), Some(cell + columns).filter(|&next| next < count)];
                beside.into_iter().filter(|next| next.as_ref().is_some_and(is_free)).collect()
            }
        };
        let mut cells: Vec<_> = bfs_reach(None, next).flatten().collect();
        cells.sort_unstable();
        let middles = cells.iter().map(|&cell| coverage.middle(cell).at_height(0.0)).collect();
        Self { side, middles, members: cells.into_iter().map(|cell| cell as u32).zip(0..).collect() }
    }

    fn of_level(space: &SearchSpace) -> Self {
        let (world_index, mut side, mut members) = (&space.config.world_index, space.coverage.side, Vec::new());
        let mut cells = IndexMap::<_, _, FxBuildHasher>::default();
        if let Some(marks) = &space.ground_marks {
            let (ground, tallness) = (world_index.ground(marks.kind), world_index.kinds[marks.kind].profile.height);
            let reachable = space.player.as_ref().map(|player| player.reachable(space));
            side = side.max(ground.side);
            for node in (0..ground.node_count() as NodeId)
                .filter(|&node| reachable.is_none_or(|all| all[ground.component(node)]))
            {
                let feet = ground.feet(node);
                let place = (feet / Vec3::new(side, side, tallness)).round();
                let cell = cells.entry(place.to_array().map(|part| part as i64));
                members.push((node, cell.index() as u32));
                cell.or_insert((place * side).with_z(feet.z));
            }
        }
        Self { side, middles: cells.into_values().collect(), members }
    }

    /// Fills in the `stamps` of the cells that have been reached since, and have 0.
    pub fn update(&self, space: &SearchSpace, stamps: &mut Vec<u32>) {
        let in_level = space.ground_marks.as_ref().filter(|_| space.axes.has_height());
        let marks: &[AtomicU32] =
            in_level.map_or(&space.coverage.cells, |marks| marks.marks(space.config.world_index.ground(marks.kind)));
        stamps.resize(self.middles.len(), 0);
        for &(mark, cell) in &self.members {
            if stamps[cell as usize] == 0 {
                stamps[cell as usize] = marks[mark as usize].load(Relaxed);
            }
        }
    }
}
