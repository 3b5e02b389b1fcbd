//! What stands in the way of a straight walk.

use super::Trip;
use crate::arena::ground::{Disc, Obstacle};
use crate::fault::Fault;
use crate::geometry::{Point, Segment};

/// A route goes round a disc by the corners of a 16-gon on its rim, whose sides cut this far in.
/// The troop then slides along the rim itself.
fn cut_in(disc: Disc) -> i32 {
    disc.radius / 50 + 3
}

impl Trip<'_> {
    /// The first obstacle that a leg meets, with the one across the gap if a gap is what stops it.
    #[inline]
    pub(super) fn blocker(&self, from: Point, to: Point) -> Option<[Obstacle; 2]> {
        let leg = self.leg(from, to)?;
        if self.terrain.stopped_by_water {
            let waters = &self.terrain.layout.waters;
            if let Some(number) = waters.iter().position(|&water| leg.enters_rect(water)) {
                return Some([Obstacle::Water(number); 2]);
            }
        }
        self.fixed_blocker(leg)
    }

    /// The part of a leg that is walked: it ends where a building can be struck.
    #[inline]
    pub(super) fn leg(&self, from: Point, to: Point) -> Option<Segment> {
        let Some((_, reach)) = self.building.filter(|_| to == self.to) else { return Some(Segment { from, to }) };
        let (back, length) = (from - to).polar();
        (length > reach).then(|| Segment { from, to: to + back.times(reach) })
    }

    /// A troop under a building may walk through that building, and the gaps beside it.
    #[inline]
    pub(super) fn fixed_blocker(&self, leg: Segment) -> Option<[Obstacle; 2]> {
        let mut discs = self.terrain.discs_near(leg.bounds(), 0);
        let blocks = |disc: &Disc| leg.enters_disc(disc.at, disc.radius - cut_in(*disc)) && !disc.covers(self.from);
        if let Some(disc) = discs.find(blocks) {
            return Some([Obstacle::Disc(disc.id); 2]);
        }
        let is_under = |obstacle| {
            let mut near = self.terrain.discs_round(self.from, 0);
            near.any(|disc| Obstacle::Disc(disc.id) == obstacle && disc.covers(self.from))
        };
        let looks_open = |passes| self.faults.has(Fault::HairlineGap) && passes + 10 >= self.terrain.radius;
        let crossed = self.terrain.narrows().filter(|narrows| leg.meets(narrows.line) && !looks_open(narrows.passes));
        crossed
            .map(|narrows| [Obstacle::Disc(narrows.disc), narrows.other])
            .find(|ends| !ends.iter().any(|&end| is_under(end)))
    }
}
