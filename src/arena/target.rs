//! Whom each body fights.

use super::attack::Phase;
use super::index::victims;
use super::{Arena, Body};
use crate::geometry::squared;
use crate::grid::MAX_SEARCH_LENGTH;

/// How far beyond its sight a body looks, to know for how long it need not look again.
const FORESIGHT: i32 = 3000;

#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    pub index: u32,
    /// The distance, centre to centre, from which it can be struck.
    pub reach: i32,
    /// It was seen, rather than being the tower to march on.
    seen: bool,
    /// It was taken in place of another that still stands.
    is_second_choice: bool,
    closest_squared: i64,
}

impl Body {
    /// A new target cancels a windup.
    pub(super) fn set_target(&mut self, target: Option<Target>) {
        self.target = target;
        self.must_look = target.is_none();
        self.unseen_end_drift = 0;
        self.plan = super::route::Plan::VOID;
        if let Phase::Windup(_) = self.phase {
            self.phase = Phase::Idle;
        }
    }

    /// Forgets its route, and lets the nearest building pull it again.
    pub(super) fn look_afresh(&mut self) {
        self.plan.is_void = true;
        self.review_tick = 0;
        self.must_look = true;
        if let Some(target) = &mut self.target {
            target.is_second_choice = false;
        }
    }
}

impl Arena {
    #[inline]
    pub(super) fn target(&mut self, index: usize) {
        let body = &self.bodies[index];
        let is_settled = match body.target {
            Some(Target { index: enemy, seen: true, .. }) => {
                let goal = self.bodies[enemy as usize].at;
                let is_kept = goal.distance_squared(body.at) < squared(self.rules.kind(body.kind).forget_distance);
                self.bodies[index].goal = goal;
                is_kept
            }
            _ => self.drift < body.unseen_end_drift || body.asleep,
        };
        if !is_settled || self.tick >= self.bodies[index].review_tick {
            self.review_target(index);
        }
        self.bodies[index].must_look = false;
    }

    fn review_target(&mut self, index: usize) {
        self.index();
        let body = &self.bodies[index];
        let (kind, period) = (self.rules.kind(body.kind), self.rules.tuning.review_ticks);
        let sight = if self.tick < body.blind_end_tick { kind.range } else { kind.sight };
        let (by_id, farthest) =
            (|index: u32| self.bodies[index as usize].id.0, MAX_SEARCH_LENGTH.min(kind.sight + FORESIGHT));
        let nearest = self.scratch.grid.nearest(body.at, farthest, victims(kind, body.team), by_id);
        let nearest = nearest.map(|index| self.new_target(body, index, true));
        let distance = nearest.map_or(farthest, |nearest| (self.bodies[nearest.index as usize].at).distance(body.at));
        let target = self.choose_target(body, nearest.filter(|nearest| nearest.closest_squared <= squared(sight)));
        // Only buildings and towers have rivals. All look on the same ticks, so that they share a grid.
        let has_rivals = target.is_some_and(|target| kind.hits_only_buildings || !target.seen) && !body.is_fixed();
        let review_tick = if has_rivals { (self.tick / period + 1) * period } else { i32::MAX };
        let unseen_end_drift = self.drift + i64::from((distance - kind.sight - 1) / 2);
        self.commit_target(index, target);
        (self.bodies[index].review_tick, self.bodies[index].unseen_end_drift) = (review_tick, unseen_end_drift);
    }

    /// Drops an enemy that the troop has no way to reach, and marches on. False if it was marching.
    pub(super) fn give_up(&mut self, index: usize) -> bool {
        let body = &mut self.bodies[index];
        if body.exit.is_some() || !body.target.is_some_and(|target| target.seen) {
            return false;
        }
        body.blind_end_tick = self.tick + self.rules.tuning.give_up_ticks;
        self.index();
        self.commit_target(index, self.tower_to_march_on(&self.bodies[index]));
        true
    }

    #[inline]
    fn commit_target(&mut self, index: usize, target: Option<Target>) {
        let goal = target.map(|target| self.bodies[target.index as usize].at);
        let body = &mut self.bodies[index];
        if target.map(|target| target.index) == body.target.map(|target| target.index) {
            body.target = target;
        } else {
            body.set_target(target);
        }
        body.goal = goal.unwrap_or(body.at);
    }

    /// `nearest` is the nearest enemy in sight.
    #[inline]
    fn choose_target(&self, body: &Body, nearest: Option<Target>) -> Option<Target> {
        let kind = self.rules.kind(body.kind);
        let current = body.target.map(|target| (target, self.distance_squared(body, target.index)));
        let kept = current.filter(|&(target, distance)| target.seen && distance < squared(kind.forget_distance));
        if let Some((target, _)) = kept.filter(|_| !kind.hits_only_buildings) {
            return Some(target);
        }
        if let Some((target, distance)) = kept {
            return Some(target.or_nearer(distance, nearest, body.radius));
        }
        if nearest.is_some() || body.is_fixed() {
            return nearest;
        }
        match current.filter(|(target, _)| !target.seen) {
            // When it looks for enemies hangs on the drift, and so on bodies far away. This must not.
            Some((target, _)) if self.tick < body.review_tick => Some(target),
            Some((target, distance)) => Some(target.or_nearer(distance, self.tower_to_march_on(body), body.radius)),
            None => self.tower_to_march_on(body),
        }
    }

    /// The nearest princess tower, left on a tie, or else the king.
    #[inline]
    fn tower_to_march_on(&self, body: &Body) -> Option<Target> {
        let rank = |&index: &u32| {
            let tower = &self.bodies[index as usize];
            (tower.is_king(&self.rules), tower.at.distance_squared(body.at), tower.at.x, tower.id)
        };
        let best = self.scratch.towers[body.team.enemy().index()].iter().copied().min_by_key(rank);
        best.map(|index| self.new_target(body, index, false))
    }

    #[inline]
    fn new_target(&self, body: &Body, index: u32, seen: bool) -> Target {
        let touching = body.radius + self.bodies[index as usize].radius;
        let reach = self.rules.kind(body.kind).range.max(touching + self.rules.tuning.reach_past_contact);
        Target { index, reach, seen, is_second_choice: false, closest_squared: self.distance_squared(body, index) }
    }

    #[inline]
    fn distance_squared(&self, body: &Body, index: u32) -> i64 {
        body.at.distance_squared(self.bodies[index as usize].at)
    }
}

impl Target {
    /// The way to one building can lead past another whose way leads back. So after one switch, the
    /// next needs a rival nearer, by `margin`, than this one has ever been, and switching must end.
    #[inline]
    fn or_nearer(self, distance_squared: i64, rival: Option<Self>, margin: i32) -> Self {
        let wins = |rival: &Self| {
            rival.closest_squared < distance_squared
                && (!self.is_second_choice
                    || rival.closest_squared.isqrt() + i64::from(margin) < self.closest_squared.isqrt())
        };
        match rival.filter(wins) {
            Some(rival) => Self { is_second_choice: true, ..rival },
            None => Self { closest_squared: self.closest_squared.min(distance_squared), ..self },
        }
    }
}
