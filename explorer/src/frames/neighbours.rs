//! Finds the pairs of bodies that may be neighbours, and reuses them for as long as they hold.

use super::track::{BadFrame, Track};
use super::world_index::WorldIndex;
use crate::capacity::MAX_PAIRS;
use crate::math::Vec2;

/// The list holds until some body has moved this many of its radii.
const SKIN_RADII: f64 = 0.75;

/// Up to this many bodies, trying every pair is quicker than sorting.
const MAX_UNSORTED: usize = 24;

#[derive(Clone, Copy)]
struct Entry {
    row: i64,
    at: Vec2,
    reach: f64,
    index: u32,
}

impl Track {
    #[inline]
    pub(super) fn skin(&self) -> f64 {
        SKIN_RADII * self.now.radius
    }

    /// Two bodies can be neighbours only within the sum of their reaches.
    #[inline]
    pub(super) fn reach(&self, world_index: &WorldIndex) -> f64 {
        (world_index.neighbour_share * self.now.radius * world_index.kinds[self.kind].outer_ratio + self.now.speed)
            .max(world_index.avoidance / 2.0)
    }
}

/// Lists each pair of one layer, not both fixed, within their reaches and skins.
pub(super) fn candidates(
    world_index: &WorldIndex,
    tracks: &[Track],
    pairs: &mut Vec<[u32; 2]>,
) -> Result<(), BadFrame> {
    let entry = |(index, track): (u32, &Track)| Entry {
        row: 0,
        at: track.now.at,
        reach: track.listed_reach + track.skin(),
        index,
    };
    let mut entries: Vec<_> = (0..).zip(tracks).map(entry).collect();
    let range = 2.0 * entries.iter().map(|entry| entry.reach).fold(0.0, f64::max);
    pairs.clear();
    let consider = |a: &Entry, b: &Entry, pairs: &mut Vec<_>| {
        let (line, reach) = (world_index.world.between(a.at, b.at), a.reach + b.reach);
        if line.dot(line) < reach * reach {
            let (first, second) = (&tracks[a.index as usize], &tracks[b.index as usize]);
            let can_meet = first.now.layer == second.now.layer && !(first.is_fixed && second.is_fixed);
            pairs.extend((can_meet && a.index != b.index).then_some([a.index.min(b.index), a.index.max(b.index)]));
        }
    };
    if entries.len() <= MAX_UNSORTED {
        for (place, a) in entries.iter().enumerate() {
            for b in &entries[..place] {
                consider(b, a, pairs);
            }
        }
        return Ok(());
    }
    if world_index.world.wrap {
        add_images(world_index, &mut entries, range);
    }
    for entry in entries.iter_mut() {
        entry.row = (entry.at.y / range).floor().clamp(-1e18, 1e18) as i64;
    }
    entries.sort_unstable_by(|a, b| a.row.cmp(&b.row).then(a.at.x.total_cmp(&b.at.x)));
    let mut above = 0;
    for (place, a) in entries.iter().enumerate() {
        let is_before = |b: &Entry| b.row <= a.row || b.row == a.row + 1 && b.at.x < a.at.x - range;
        above += entries[above..].iter().take_while(|b| is_before(b)).count();
        for (first, row) in [(place + 1, a.row), (above, a.row + 1)] {
            let near = entries[first..].iter().take_while(|b| b.row == row && b.at.x <= a.at.x + range);
            for b in near {
                consider(a, b, pairs);
            }
        }
        if pairs.len() > MAX_PAIRS {
            return Err(BadFrame::TooLarge(format!("it has over the limit of {MAX_PAIRS} pairs of nearby bodies")));
        }
    }
    if world_index.world.wrap {
        pairs.sort_unstable();
        pairs.dedup();
    }
    Ok(())
}

/// Repeats the bodies near each low edge beyond the high one.
fn add_images(world_index: &WorldIndex, entries: &mut Vec<Entry>, range: f64) {
    let (low, size) = (world_index.bounds.low, world_index.bounds.size());
    for axis in [Vec2::new(1.0, 0.0), Vec2::new(0.0, 1.0)] {
        let near_edge = entries.iter().filter(|entry| (entry.at - low).dot(axis) < range);
        let images: Vec<_> = near_edge.map(|entry| Entry { at: entry.at + axis * size.dot(axis), ..*entry }).collect();
        entries.extend(images);
    }
}
