//! Moves a player: a box that is swept along one axis at a time, so that every contact is exact.

use super::brush::{Brush, Cuboid, Rise};
use super::rules::{Rules, Settings};
use super::{X, Y, Z};
use crate::fault::{Fault, Faults};
use crate::geometry::Vector;

/// With the fault `seam-leak`, a side of a floor is this near to the middle of a player that falls through it.
const SEAM_WIDTH: i32 = 30;

/// What a player is on, from the least support to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Surface {
    Air,
    /// A ramp that is too steep, which it slides down.
    Slope(Rise),
    /// Another's head. It can walk there, but neither step up nor jump, so no wall is climbed by a tower of players.
    Player,
    Ground,
}

/// A player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Player {
    /// The middle of its underside.
    pub feet: [i32; 3],
    /// The step along x and z that it means to take.
    pub input: Vector,
    pub(super) wants_jump: bool,
    rise: i32,
    surface: Surface,
    pub(super) has_just_landed: bool,
    /// What planted faults remember: the height that it has gained on a ramp, and that it is wedged.
    ramp_gain: i32,
    is_wedged: bool,
}

/// A player among all that it could touch in this tick.
pub(super) struct Body<'a> {
    player: Player,
    rules: &'a Rules,
    near: &'a [(Brush, Surface)],
    faults: Faults,
}

impl Surface {
    pub fn of(brush: &Brush, settings: &Settings) -> Self {
        let is_steep = |rise: &Rise| {
            let [height, length] = [Y, rise.axis_and_sign().0].map(|axis| i64::from(brush.extent.length(axis)));
            100 * height > i64::from(settings.slope_percent) * length
        };
        brush.rise.filter(is_steep).map_or(Self::Ground, Self::Slope)
    }

    fn rank(self) -> u8 {
        match self {
            Self::Air => 0,
            Self::Slope(_) => 1,
            Self::Player => 2,
            Self::Ground => 3,
        }
    }
}

impl Player {
    pub(super) fn new(feet: [i32; 3]) -> Self {
        Self {
            feet,
            input: Vector::ZERO,
            wants_jump: false,
            rise: 0,
            surface: Surface::Air,
            has_just_landed: false,
            ramp_gain: 0,
            is_wedged: false,
        }
    }
}

impl<'a> Body<'a> {
    /// What it is already inside is left out of `near`, so that it can get out again.
    pub fn new(player: Player, rules: &'a Rules, near: &'a mut Vec<(Brush, Surface)>, faults: Faults) -> Self {
        let (shape, count) = (rules.shape_at(player.feet), near.len());
        near.retain(|(brush, _)| !brush.overlaps(&shape));
        assert!(near.len() == count || !faults.allow_assertions(), "a player is inside something");
        Self { player, rules, near, faults }
    }

    fn shape(&self) -> Cuboid {
        self.rules.shape_at(self.player.feet)
    }

    /// The part of `distance` that it can go along `axis`.
    pub fn sweep(&self, axis: usize, distance: i32) -> i32 {
        let shape = self.shape();
        let is_free = |length: i32| {
            let swept = shape.swept(axis, length * distance.signum());
            !self.near.iter().any(|(brush, _)| brush.overlaps(&swept))
        };
        let (mut free, mut blocked) = (0, distance.abs());
        if is_free(blocked) {
            return distance;
        } else if !is_free(1) {
            return 0;
        }
        while blocked - free > 1 {
            let middle = free.midpoint(blocked);
            *if is_free(middle) { &mut free } else { &mut blocked } = middle;
        }
        free * distance.signum()
    }

    fn slide(&mut self, axis: usize, distance: i32) -> i32 {
        let free = self.sweep(axis, distance);
        self.player.feet[axis] += free;
        free
    }

    fn underfoot(&self) -> impl Iterator<Item = &(Brush, Surface)> {
        let below = self.shape().swept(Y, -1);
        self.near.iter().filter(move |(brush, _)| brush.overlaps(&below))
    }

    fn surface(&self) -> Surface {
        self.underfoot().map(|&(_, surface)| surface).max_by_key(|surface| surface.rank()).unwrap_or(Surface::Air)
    }

    /// Plays its tick.
    pub fn advance(mut self) -> Player {
        let (settings, before) = (&self.rules.settings, self.player);
        if before.is_wedged {
            return before;
        }
        let jumps = std::mem::take(&mut self.player.wants_jump) && before.surface == Surface::Ground;
        let mut step = [before.input.x, 0, before.input.y];
        if let Surface::Slope(rise) = before.surface {
            let (axis, sign) = rise.axis_and_sign();
            step = [0; 3];
            step[axis] = -sign * settings.speed;
        }
        for axis in [X, Z].into_iter().filter(|&axis| step[axis] != 0) {
            self.walk(axis, step[axis]);
        }
        let is_on_ramp = self.faults.has(Fault::RampLaunch) && self.underfoot().any(|(brush, _)| brush.rise.is_some());
        self.player.ramp_gain =
            if is_on_ramp { before.ramp_gain + (self.player.feet[Y] - before.feet[Y]).max(0) } else { 0 };
        if jumps {
            self.player.rise = (settings.jump_speed + self.player.ramp_gain / 8).min(settings.fall_speed);
        }
        // It keeps to the ground down a ramp or a step, and on a lift that sinks.
        let drop = (before.surface != Surface::Air && !jumps).then(|| self.sweep(Y, -settings.step - 1));
        match drop.filter(|&drop| drop >= -settings.step) {
            Some(drop) => self.player.feet[Y] += drop,
            None => self.fly(),
        }
        self.player.surface = if self.player.rise > 0 { Surface::Air } else { self.surface() };
        self.player.has_just_landed = before.surface == Surface::Air && self.player.surface != Surface::Air;
        self.player.is_wedged = self.faults.has(Fault::StickyWedge) && self.is_by_wall();
        self.assert_moved(before.feet);
        self.player
    }

    /// Only the brushes within a tick's reach were gathered, and the next sweep must start clear of them all.
    #[inline]
    fn assert_moved(&self, from: [i32; 3]) {
        if self.faults.allow_assertions() {
            let (settings, player, shape) = (&self.rules.settings, self.player, self.shape());
            let moved = |axis: usize| (player.feet[axis] - from[axis]).abs();
            assert!(moved(X).max(moved(Z)) <= settings.speed + 1, "{player:?} has gone too far from {from:?}");
            assert!(moved(Y) <= settings.fall_speed + 2 * settings.step, "{player:?} has gone too far from {from:?}");
            assert!(!self.near.iter().any(|(brush, _)| brush.overlaps(&shape)), "{player:?} has moved into something");
        }
    }

    fn is_by_wall(&self) -> bool {
        let Surface::Slope(rise) = self.player.surface else { return false };
        let across = X + Z - rise.axis_and_sign().0;
        self.sweep(across, 1) == 0 || self.sweep(across, -1) == 0
    }

    /// Goes along one axis, up a step or a ramp if that takes it further.
    fn walk(&mut self, axis: usize, distance: i32) {
        let (start, step) = (self.player.feet, self.rules.settings.step);
        let free = self.slide(axis, distance);
        let is_aslant = self.faults.has(Fault::SquareStep) && self.player.input.x != 0 && self.player.input.y != 0;
        if free == distance || self.player.surface != Surface::Ground || is_aslant {
            return;
        }
        let level = std::mem::replace(&mut self.player.feet, start);
        let (near, head) = (self.near, self.shape().high[Y]);
        let low: Vec<_>;
        let mut raised = Body { near, ..*self };
        if self.faults.has(Fault::StepIntoCeiling) {
            low = near.iter().copied().filter(|(brush, _)| brush.extent.low[Y] < head).collect();
            raised.near = &low;
        }
        let up = raised.slide(Y, step);
        let further = raised.slide(axis, distance);
        raised.slide(Y, -up);
        let is_better = further.abs() > free.abs() && raised.surface() == Surface::Ground;
        self.player.feet = if is_better { raised.player.feet } else { level };
    }

    fn fly(&mut self) {
        let settings = &self.rules.settings;
        let rise = (self.player.rise - settings.gravity).max(-settings.fall_speed);
        let mut feet = self.shape();
        feet.low[Y] += rise;
        feet.high[Y] = feet.low[Y] + 1;
        let is_at_side = |(brush, _): &(Brush, Surface), side: fn(&Cuboid) -> [i32; 3]| {
            brush.extent.high[Y] <= self.player.feet[Y]
                && [X, Z].iter().any(|&axis| (side(&brush.extent)[axis] - self.player.feet[axis]).abs() < SEAM_WIDTH)
        };
        let is_on_seam = || {
            self.near.iter().any(|own| is_at_side(own, |own| own.low))
                && self.near.iter().any(|own| is_at_side(own, |own| own.high))
        };
        let is_unswept = self.faults.has(Fault::Tunnelling)
            && rise == -settings.fall_speed
            && !self.near.iter().any(|(brush, _)| brush.overlaps(&feet))
            || self.faults.has(Fault::SeamLeak) && rise < -4 * settings.gravity && is_on_seam();
        let moved = if is_unswept { rise } else { self.sweep(Y, rise) };
        self.player.feet[Y] += moved;
        self.player.rise = if moved == rise { rise } else { 0 };
    }
}
