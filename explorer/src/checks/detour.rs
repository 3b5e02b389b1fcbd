//! `detour`: a body that walks alone goes much further than it needs to.
//!
//! Engines differ in how wide a berth they give obstacles, so a detour must show for every likely
//! berth, and however a gap that only just fits is read. It must also stray from the straight line,
//! since a body that jumps or swims may rightly ignore a solid. That test is cheap, and comes first.

use super::{Hearing, Invariant::Detour};
use crate::engine::State;
use crate::frames::{LayerId, Track, Walk, Way};
use crate::scenario::Point;
use crate::scenario::number::Number;

#[derive(Clone, Default)]
pub(super) struct Memory(Option<Stretch>);

/// An undisturbed walk toward one goal.
#[derive(Clone, Copy)]
struct Stretch {
    goal: Point,
    from: Point,
    /// The shortest distance from `from`, once it has been needed.
    shortest: Option<f64>,
    walked: f64,
    /// No detour can show until it has walked this far.
    next_look: f64,
}

/// How far a walker keeps from solids, in radii, and from fixed bodies, in contact distances.
#[derive(Clone, Copy)]
struct Berth {
    radii: f64,
    share: f64,
    /// It crosses the solids that let some layer through.
    leaps: bool,
}

/// Beyond the tightest: its centre or its disc stops at solids, or it keeps well clear.
const BERTHS: [Berth; 3] = [
    Berth { radii: 0.0, share: 1.0, leaps: false },
    Berth { radii: 1.0, share: 1.0, leaps: false },
    Berth { radii: 1.1, share: 1.05, leaps: false },
];

/// A gap within this share of fitting may count as open or as shut.
const DOUBT: f64 = 0.01;

impl Memory {
    #[inline]
    pub fn check(&mut self, hearing: &mut Hearing, track: &Track) {
        let walks_alone = track.now.state == State::Moving && track.now.mobile_neighbours == 0;
        let Some(goal) = track.now.goal.filter(|_| walks_alone && hearing.limits.is_on(Detour)) else {
            self.0 = None;
            return;
        };
        let is_undisturbed =
            !hearing.scene.had_event && !hearing.scene.fixed_changed && track.was.layer == track.now.layer;
        match &mut self.0 {
            Some(stretch) if is_undisturbed && hearing.is_steady(track, Some(stretch.goal)) => {
                stretch.walked += track.stride;
                if stretch.walked > stretch.next_look && stretch.look(hearing, track).is_none() {
                    self.0 = None;
                }
            }
            _ => {
                self.0 =
                    Some(Stretch { goal, from: track.now.at, shortest: None, walked: 0.0, next_look: track.now.radius })
            }
        }
    }
}

impl Stretch {
    /// `None` if the stretch has nothing more to tell.
    fn look(&mut self, hearing: &mut Hearing, track: &Track) -> Option<()> {
        let (at, radius, limits) = (track.now.at, track.now.radius, hearing.limits);
        let (world, base) = (hearing.rules.world(), limits.detour_radii * radius + limits.tolerance);
        let (walked, forgiven) = (self.walked, limits.detour_share * self.walked);
        let straight = |from: Point| world.between(from, self.goal).length();
        let strayed = walked - (straight(self.from) - straight(at));
        // A step adds at most twice its length to the excess.
        let wait = |slack: f64| walked + (slack / 2.0).max(radius / 4.0);
        if strayed < base / 2.0 {
            self.next_look = wait(base - strayed).min(walked + base / 4.0);
            // Straying may be right, so it must not pass for a nearer miss than a real excess does.
            hearing.read(Detour, 1.0 - 0.4 * (strayed - forgiven).max(0.0) / base);
            return Some(());
        }
        if is_over_a_fixed_body(hearing, track, self.goal) {
            return None;
        }
        let tightest = Berth { radii: 0.0, share: limits.clip_share, leaps: false };
        let before = self.shortest.or_else(|| distance(hearing, track, [self.from, self.goal], tightest))?;
        let now = distance(hearing, track, [at, self.goal], tightest)?;
        let mut excess = walked - (before - now);
        // The goal may have drifted, however little, to the other side of something.
        let goals = [self.goal].into_iter().chain(track.now.goal.filter(|&goal| goal != self.goal));
        let mut has_way = false;
        for (goal, berth) in itertools::iproduct!(goals, BERTHS) {
            if excess - forgiven > base {
                let times = |factor: f64| Berth { radii: berth.radii * factor, share: berth.share * factor, ..berth };
                let Some(now) = distance(hearing, track, [at, goal], times(1.0 - DOUBT)) else { continue };
                excess = excess.min(walked - (distance(hearing, track, [self.from, goal], times(1.0 + DOUBT))? - now));
                has_way = true;
            }
        }
        if excess - forgiven > base {
            // A way that only a body that clips could take is no measure of one that does not.
            if !has_way {
                return None;
            }
            let over_solids = |end| distance(hearing, track, [end, self.goal], Berth { leaps: true, ..BERTHS[0] });
            let leaping = over_solids(self.from).zip(over_solids(at)).map(|(before, now)| walked - (before - now));
            excess = leaping.filter(|&leaping| leaping < base / 2.0).unwrap_or(excess);
        }
        let margin = 1.0 - (excess - forgiven).max(0.0) / base;
        if hearing.read(Detour, margin) {
            let (from, goal, [walked, excess, limit]) =
                (self.from, self.goal, [walked, excess, base + forgiven].map(Number));
            let deed = format_args!(
                "has walked {walked} from {from} toward {goal}, and wasted {excess}; the limit is {limit}"
            );
            hearing.blame(Detour, "", &[track], margin, deed);
            return None;
        }
        (self.shortest, self.next_look) = (Some(before), wait(margin * base));
        if excess < forgiven {
            *self = Self { from: at, shortest: Some(now), walked: 0.0, next_look: radius, ..*self };
        }
        Some(())
    }
}

/// Such a goal, as a flyer above a tower is, can be neared from only some sides, and frames do not say which.
/// One at the centre is the fixed body itself, and any side will do.
fn is_over_a_fixed_body(hearing: &Hearing, track: &Track, goal: Point) -> bool {
    let (world, slack) = (hearing.rules.world(), hearing.limits.tolerance);
    hearing.scene.fixed_on(track.now.layer).any(|other| {
        let distance = world.between(other.now.at, goal).length();
        slack < distance && distance < other.now.radius - slack
    })
}

fn distance(hearing: &Hearing, track: &Track, [from, goal]: [Point; 2], berth: Berth) -> Option<f64> {
    let radius = track.now.radius;
    let (from, goal) = (hearing.beside(track, from), hearing.beside(track, goal));
    let (gap, slack) = (berth.radii.max(1e-6) * radius, hearing.limits.tolerance);
    let discs = hearing.fixed_discs(track, Some(goal), |touching| (berth.share * touching - gap).max(gap / 2.0));
    let area = hearing.walkable_area(if berth.radii == 0.0 && berth.share < 1.0 { -slack } else { gap });
    let layer = if berth.leaps { LayerId::OTHER } else { track.now.layer };
    let walk = Walk { terrain: hearing.rules.stage.terrain(layer), discs: &discs, gap, area };
    let footing = |end, reach: f64| walk.footings(end, 1.5 * reach + 2.0 * slack + 10.0 * DOUBT * radius).next();
    // A smaller body may stand nearer to a fixed one than this one can, and that must not rule a berth out.
    let goal_reach = if berth.share < 1.0 - DOUBT { gap } else { gap.max(radius) };
    let (start, end) = footing(from, gap).zip(footing(goal, goal_reach))?;
    // From a gap that is shut at this berth, the nearest footing may be on the wrong side of it.
    let is_wedged = |point: Point, reach: f64| {
        let beside = discs.iter().filter(|disc| disc.distance(point) < reach).count();
        beside + usize::from(walk.terrain.room(point, radius + reach) < reach) > 1
    };
    let is_in_doubt = start != from && is_wedged(from, gap + slack)
        || end != goal && is_wedged(goal, gap + slack + goal.distance(end));
    if berth.share > 1.0 && is_in_doubt {
        return None;
    }
    let Way::Length(length) = walk.shortest(start, end, f64::INFINITY) else { return None };
    Some(from.distance(start) + length)
}
