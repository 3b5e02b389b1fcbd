//! `haunting`: a body that walks alone goes round a fixed body that is no longer there.
//!
//! The way round one is too short to be a `detour`. What gives it away is its shape: the body
//! follows the old rim, bending toward the old centre, while its goal lies beyond.

use itertools::Itertools;

use super::{Hearing, Invariant::Haunting, countdown};
use crate::engine::State;
use crate::frames::{LayerId, Track};
use crate::scenario::Point;

/// How many of the fixed bodies that went last are remembered.
const MOST_GRAVES: usize = 16;

/// A body is on a rim while its distance is within this share of the contact distance.
const RIM: f64 = 0.03;

/// The sine of the angle that it must go round, which no straight line along the rim does.
const LEAST_ARC: f64 = 0.7;

#[derive(Clone, Copy, PartialEq)]
struct Site {
    id: i64,
    at: Point,
    radius: f64,
    layer: LayerId,
}

#[derive(Clone)]
struct Grave {
    site: Site,
    tick: u32,
    visitor: Option<Visitor>,
}

/// A body on the rim.
#[derive(Clone, Copy)]
struct Visitor {
    id: i64,
    goal: Option<Point>,
    /// From the centre to where it came on to the rim.
    first: Point,
    steps: u32,
}

#[derive(Clone, Default)]
pub(super) struct Memory {
    standing: Vec<Site>,
    graves: Vec<Grave>,
    /// The places of the tracks that walk alone in this frame.
    walkers: Vec<usize>,
}

impl Memory {
    #[inline]
    pub fn check(&mut self, hearing: &mut Hearing) {
        if hearing.scene.fixed_changed && hearing.limits.is_on(Haunting) {
            self.take_stock(hearing);
        }
        let (tick, grace) = (hearing.scene.tick, hearing.limits.haunting_grace);
        let mut graves = self.graves.iter_mut().filter(|grave| f64::from(tick - grave.tick) > grace).peekable();
        if graves.peek().is_some() {
            let walks_alone = |track: &Track| track.now.state == State::Moving && !track.now.has_neighbour();
            self.walkers.clear();
            self.walkers.extend(hearing.scene.tracks.iter().positions(walks_alone));
            graves.for_each(|grave| grave.watch(hearing, &self.walkers));
        }
    }

    fn take_stock(&mut self, hearing: &Hearing) {
        let (scene, tick) = (hearing.scene, hearing.scene.tick);
        let gone = self.standing.drain(..).filter(|site| scene.track(site.id).is_none());
        self.graves.extend(gone.map(|site| Grave { site, tick, visitor: None }));
        self.graves.drain(..self.graves.len().saturating_sub(MOST_GRAVES));
        let site =
            |track: &Track| Site { id: track.id, at: track.now.at, radius: track.now.radius, layer: track.now.layer };
        self.standing.extend(scene.tracks.iter().filter(|track| track.is_fixed).map(site));
    }
}

impl Grave {
    fn watch(&mut self, hearing: &mut Hearing, walkers: &[usize]) {
        let (site, world, tracks) = (self.site, hearing.rules.world(), &hearing.scene.tracks);
        let is_within = |share: f64, track: &Track| {
            let (line, reach) = (world.between(site.at, track.now.at), share * (site.radius + track.now.radius));
            line.dot(line) < reach * reach
        };
        let mut walkers = walkers.iter().map(|&place| &tracks[place]);
        let Some(track) = walkers.find(|track| is_within(1.0 + RIM, track) && track.now.layer == site.layer) else {
            self.visitor = None;
            return;
        };
        let (out, reach) = (world.between(site.at, track.now.at).unit(), 2.0 * track.now.radius);
        let is_drawn_in = track.now.goal.is_some_and(|goal| world.between(track.now.at, goal).dot(out) < 0.0);
        let is_in_the_open = || hearing.rules.stage.terrain(site.layer).room(track.now.at, reach) >= reach;
        if is_within(1.0 - RIM, track) || !is_drawn_in || !is_in_the_open() {
            self.visitor = None;
            hearing.read(Haunting, 1.0);
            return;
        }
        // A new goal or a new obstacle may bend a straight walk just here.
        let goes_on =
            |old: &Visitor| old.id == track.id && hearing.is_steady(track, old.goal) && !hearing.scene.fixed_changed;
        let visitor = self.visitor.filter(goes_on).unwrap_or(Visitor {
            id: track.id,
            goal: track.now.goal,
            first: out,
            steps: 0,
        });
        let Visitor { first, steps, .. } = visitor;
        self.visitor = Some(Visitor { steps: steps + 1, ..visitor });
        let margin =
            countdown((steps + 1).into(), hearing.limits.haunting_steps).max(1.0 - first.cross(out).abs() / LEAST_ARC);
        if hearing.read(Haunting, margin) {
            let (steps, at, tick, limit) = (steps + 1, site.at, self.tick, hearing.limits.haunting_steps);
            let deed = format_args!(
                "has gone {steps} steps round {at}, where a fixed body stood until tick {tick}; the limit is {limit}"
            );
            hearing.blame(Haunting, "", &[track], margin, deed);
        }
    }
}
