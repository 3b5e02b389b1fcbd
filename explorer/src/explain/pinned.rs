//! The place of a failure in a level. A player must walk to it, so its scenario cannot be moved to find out more.

use super::place::Place;
use crate::checks::{Invariant, Site};
use crate::engine::Rect;
use crate::search::SearchSpace;
use crate::shrink::Example;

/// Failures within this many radii of each other are at one place.
const PLACE_RADII: f64 = 3.0;

impl Place {
    /// `None` if the example's scenario can be moved about the world.
    pub(super) fn pinned(
        space: &SearchSpace,
        Example { violation, scenario, .. }: &Example,
        site: &Site,
        radius: f64,
    ) -> Option<Self> {
        let is_alone = space.has_lone_player(scenario);
        let is_bodily = !violation.bodies.is_empty() && violation.across_runs().is_none();
        (violation.is_of(Invariant::is_about_level) || is_alone && is_bodily).then_some(())?;
        let (world_index, kind) = (&space.config.world_index, space.world().kinds.get_index_of(&site.kind)?);
        let (around, tallness) =
            (Rect::new(site.at, site.at).grown(PLACE_RADII * radius), world_index.kinds[kind].profile.height);
        let region = space.world().regions.get(&violation.cause).map(|region| region.rect.grown(tallness / 2.0));
        let mut areas = match Invariant::named(&violation.invariant) {
            Some(Invariant::Trespass | Invariant::Unreached) => Vec::from_iter(region),
            Some(Invariant::Trapped) => {
                Vec::from_iter(site.extent.map(|extent| extent.including(site.at).grown(radius)))
            }
            Some(Invariant::Fell) => {
                space.player.iter().flat_map(|player| player.rim(space, world_index.feet_at(kind, site.at))).collect()
            }
            _ => Vec::new(),
        };
        if !areas.iter().any(|area| area.grown(radius).contains(site.at)) {
            areas.push(around);
        }
        let areas = areas
            .into_iter()
            .map(|area| Rect::new(area.low.snapped(space.grain), area.high.snapped(space.grain)))
            .collect();
        Some(Self { areas, pinned: true, bounds: space.world().bounds, slack: radius, ..Self::default() })
    }

    /// Gives up the claim that it happens only there.
    pub(super) fn unpin(&mut self) {
        self.seen = self.areas.drain(..).reduce(Rect::union);
        self.pinned = false;
    }
}
