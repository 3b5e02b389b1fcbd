//! Takes the player somewhere, looking at each frame to correct its course.

use super::state::{Keep, PlayerSearch};
use crate::frames::{DIRECTIONS, NodeId};
use crate::math::{Vec2, Vec3};
use crate::scenario::{Action, Event, Scenario, Verb};

/// An edge lasts at most as long as it takes to cross this many cells.
pub(super) const EDGE_CELLS: u32 = 4;
/// A walk has stalled if it gains less than this share of its speed.
const MIN_PROGRESS: f64 = 0.15;
/// It looks this many nodes ahead for a straight line.
const MAX_LOOKAHEAD: usize = 64;
const SIDESTEP_RADII: f64 = 0.6;
/// A fall is waited out for as long as it takes to cross this many cells.
const MAX_FALL_CELLS: u32 = 200;

impl PlayerSearch<'_, '_> {
    pub fn add(&mut self, action: Action) {
        let tick = self.tick();
        self.tree.events.push(Event { tick, action });
    }

    /// Sets it going along the unit vector `way` for `distance`, or stops it.
    pub fn head(&mut self, way: Vec2, distance: f64) {
        let is_as_it_is =
            self.player.verb == Verb::Steer && self.body().is_some_and(|body| body.steered.distance(way) < 0.008);
        if !is_as_it_is && !self.cursor.is_stopped {
            self.add(self.player.order(self.space, self.cursor.feet, way, distance));
        }
    }

    pub fn ticks_for(&self, distance: f64) -> u32 {
        (distance / self.player.speed).round().clamp(1.0, 1e6) as u32
    }

    /// Plays `ticks` in edges of the usual length. It ends early if the player is held up.
    pub fn hold(&mut self, mut ticks: u32) {
        while ticks > 0 && !self.cursor.is_stopped {
            let part = ticks.min(EDGE_CELLS * self.player.cell_ticks);
            self.play(part);
            ticks = if self.cursor.is_still { 0 } else { ticks - part };
        }
    }

    /// Walks straight to within `tolerance` of `target` in the plan. It puts up with `patience` ticks of no progress.
    pub fn go(&mut self, target: Vec3, tolerance: f64, patience: u32) -> bool {
        let (tolerance, turning) =
            (tolerance.max(0.6 * self.player.speed), self.space.world().kinds[self.player.kind].turning_distance());
        let (mut idle_ticks, mut least, mut is_sent) = (0, Vec2::of(target - self.cursor.feet).length(), false);
        while !self.cursor.is_stopped && idle_ticks <= patience + self.ticks_for(turning) {
            let line = Vec2::of(target - self.cursor.feet);
            if line.length() <= tolerance {
                return true;
            }
            let is_on_course = match self.player.verb {
                Verb::Steer => {
                    self.body().is_some_and(|body| (body.steered * line.length()).distance(line) < 0.8 * tolerance)
                }
                _ => std::mem::replace(&mut is_sent, true),
            };
            if !is_on_course {
                self.head(line.unit(), line.length());
            }
            let ticks = self.ticks_for(line.length()).min(EDGE_CELLS * self.player.cell_ticks);
            self.play(ticks);
            let left = Vec2::of(target - self.cursor.feet).length();
            idle_ticks += if least - left < MIN_PROGRESS * f64::from(ticks) * self.player.speed { ticks } else { 0 };
            least = least.min(left);
        }
        false
    }

    /// Waits for it to land.
    pub fn settle(&mut self) {
        let (mut ticks, last) =
            (self.player.cell_ticks.div_ceil(2), self.tick() + MAX_FALL_CELLS * self.player.cell_ticks);
        while !self.cursor.is_stopped && !self.is_settled() && self.tick() < last {
            self.play(ticks);
            ticks = (ticks + ticks / 2 + 1).min(EDGE_CELLS * self.player.cell_ticks);
        }
    }

    /// Jumps, and does `flight`.
    pub fn jump(&mut self, flight: impl FnOnce(&mut Self)) {
        let jump = self.player.jump.as_ref().filter(|_| !self.cursor.is_stopped);
        if let Some(jump) = jump {
            self.add(jump.press.clone());
        }
        let first_tick = self.tick();
        flight(self);
        if let Some(jump) = jump {
            // Letting go early cuts a jump short in many games.
            if let Some(ticks) = (first_tick + jump.ticks / 2 + 1).checked_sub(self.tick()).filter(|&ticks| ticks > 0) {
                self.play(ticks);
            }
            if let Some(release) = jump.release.clone().filter(|_| !self.cursor.is_stopped) {
                self.add(release);
            }
        }
    }

    /// Whether the ground leads straight from the cursor to `goal`, with room for the body on both sides.
    fn is_straight(&self, goal: NodeId) -> bool {
        let (ground, from, to) = (self.ground, self.cursor.feet, self.ground.feet(goal));
        let (parts, side) =
            ((2.0 * Vec2::of(to - from).length() / ground.side).ceil(), Vec2::of(to - from).unit().left());
        let (mut node, mut heights) = (self.cursor.node, [from.z.min(to.z), from.z.max(to.z)]);
        for part in 1..=parts as u32 {
            let Some(own) = node else { return false };
            let [[x0, y0], [x1, y1]] = [ground.feet(own), from.lerp(to, f64::from(part) / parts)]
                .map(|feet| ground.coordinates(Vec2::of(feet)));
            node = DIRECTIONS
                .iter()
                .position(|&step| step == [x1 - x0, y1 - y0])
                .map_or(node, |direction| ground.neighbour(own, direction));
            heights = [heights[0].min(ground.feet(own).z), heights[1].max(ground.feet(own).z)];
        }
        let (profile, bulge) = (self.walkable.profile, heights[1] - heights[0]);
        let is_clear = |sign: f64| {
            let shift = (side * (sign * 0.9 * profile.radius)).at_height(0.0);
            self.walkable.is_in_sight([from + shift, to + shift], profile.step + bulge.min(profile.height / 4.0))
        };
        node == Some(goal) && is_clear(1.0) && is_clear(-1.0)
    }

    /// If it is held up, perhaps by the very edge of a door, it tries again a little to each side.
    fn walk_to(&mut self, node: NodeId) -> bool {
        let (target, profile) = (self.ground.feet(node), self.walkable.profile);
        let tolerance = profile.radius * if self.ground.is_roomy(node) { 1.0 } else { 0.4 };
        let aside =
            (Vec2::of(target - self.cursor.feet).unit().left() * (SIDESTEP_RADII * profile.radius)).at_height(0.0);
        let is_near = |search: &Self| Vec2::of(target - search.cursor.feet).length() <= search.ground.side;
        self.go(target, tolerance, self.player.cell_ticks / 2);
        let held_at = self.cursor.feet;
        for shift in [aside, -aside] {
            if !is_near(self) && !self.space.axes.is_side_view() && self.go(held_at + shift, 0.0, 0) {
                self.go(target + shift, tolerance, self.player.cell_ticks / 2);
            }
        }
        is_near(self)
            && (target.z - self.cursor.feet.z).abs() <= profile.climb(self.ground.side)
            && !self.cursor.is_stopped
    }

    /// Walks along `path`, cutting its corners. The place where it fails is avoided after that.
    pub fn follow(&mut self, path: &[NodeId]) -> bool {
        let mut next = usize::from(path.len() > 1);
        while next < path.len() {
            let (mut near, mut far) = (next, (next + MAX_LOOKAHEAD).min(path.len() - 1));
            while near < far {
                let probe = if near == next && self.is_straight(path[far]) { far } else { (near + far).div_ceil(2) };
                if probe == far && near + 1 < far || self.is_straight(path[probe]) {
                    near = probe
                } else {
                    far = probe - 1
                }
            }
            if !self.walk_to(path[near]) {
                let distance = |&place: &usize| self.ground.feet(path[place]).distance(self.cursor.feet);
                let here =
                    (next.saturating_sub(1)..=near).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(next);
                if !self.is_spent() {
                    self.archive.note_failure(path[(here + 1).min(path.len() - 1)]);
                }
                return false;
            }
            next = near + 1;
        }
        true
    }

    /// Begins an excursion at the vertex that suits `goal`, and walks there.
    pub fn travel(&mut self, goal: NodeId) -> bool {
        let Some((vertex, path)) = self.archive.start_for(goal, self.player.cell_ticks) else { return false };
        self.start_from(Some(vertex));
        self.follow(&path)
    }

    /// Begins an excursion that plays `scenario` as it is.
    pub fn replay(&mut self, scenario: &Scenario, keep: Keep) {
        self.start_from(None);
        self.cursor.keep = keep;
        self.tree.events.clone_from(&scenario.events);
        let longest = if keep == Keep::Nothing { u32::MAX } else { EDGE_CELLS * self.player.cell_ticks };
        while self.tick() < scenario.ticks && !self.cursor.is_stopped {
            self.play(longest.min(scenario.ticks - self.tick()));
        }
    }
}
