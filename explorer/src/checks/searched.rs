//! `trapped` and `unreached`. A search decides them, and this puts its verdict into words.

use super::config::CheckConfig;
use super::invariant::Invariant;
use super::violation::{Site, Violation};
use crate::engine::Rect;
use crate::frames::{Scene, Track};
use crate::scenario::number::Number;

impl CheckConfig {
    /// `track` cannot leave `extent`, the box of the places that its feet got to.
    pub(crate) fn trapped(&self, scene: &Scene, track: &Track, extent: Rect) -> Violation {
        let detail =
            format!("cannot get out: a search from there found no place beyond {} to {}", extent.low, extent.high);
        self.searched((Invariant::Trapped, ""), (scene, track), extent, &detail)
    }

    /// `track` is as near to `region` as it can get, and `extent` is round its feet.
    pub(crate) fn unreached(&self, scene: &Scene, track: &Track, region: &str, extent: Rect) -> Option<Violation> {
        let (rect, centre) =
            (self.world().regions.get(region)?.rect, self.world_index.axes.to_engine(track.now.centre()));
        let gap = Number(rect.nearest(centre).distance(centre));
        let detail = format!("is {gap} from `{region}`, and the search ran out of new places without getting there");
        let mut violation = self.searched((Invariant::Unreached, region), (scene, track), extent, &detail);
        violation.site.as_mut()?.at = rect.centre();
        Some(violation)
    }

    /// `wanted` as this frame shows it, if its body has come to the same place. That spares another search.
    pub(crate) fn arrival(&self, wanted: &Violation, scene: &Scene) -> Option<Violation> {
        let (extent, track) = (wanted.site.as_ref()?.extent?, scene.track(*wanted.bodies.first()?)?);
        let feet = self.world_index.axes.to_engine(track.feet(&self.world_index));
        (extent.contains(feet) && track.keeps_height() && !track.is_displaced).then_some(())?;
        match wanted.is(Invariant::Trapped) {
            true => Some(self.trapped(scene, track, extent)),
            false => self.unreached(scene, track, &wanted.cause, extent),
        }
    }

    fn searched(
        &self,
        (invariant, cause): (Invariant, &str),
        (scene, track): (&Scene, &Track),
        extent: Rect,
        detail: &str,
    ) -> Violation {
        let (at, label) = (track.point(&self.world_index), track.label(&self.world_index));
        let message = format!("At tick {}, {label} at {at} {detail}.", scene.tick);
        Violation {
            bodies: vec![track.id],
            at: Some(at),
            site: Some(Site { extent: Some(extent), ..self.site(track.kind, at) }),
            ..Violation::new(invariant.name(), cause, scene.tick, message)
        }
    }
}
