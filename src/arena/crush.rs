//! Parts troops that contact cannot. In a corner or a pocket between buildings, pushes cancel or end
//! in a wall, so one of the two squeezes out along a route toward open ground.

use std::mem::{swap, take};

use super::{Arena, Body};
use crate::geometry::{Direction, Point, Vector};

/// Two troops that are deep in each other.
#[derive(Clone, Copy, Debug)]
pub(super) struct Crush {
    /// The later one first, since it is the one to go.
    ids: [u32; 2],
    /// Their places among this tick's movers.
    indices: [u32; 2],
    ticks: i32,
    /// For how long their centres have been all but on one point.
    stacked_ticks: i32,
    /// The one to go came near the ground that it made for, and now makes for the other half.
    /// Were that forgotten, it would go to and fro where it turned.
    has_turned: bool,
}

impl Crush {
    /// `None` unless `distance` makes one of a pair that touches at `touching`.
    #[inline]
    pub fn between(ids: [u32; 2], indices: [u32; 2], touching: i32, distance: i32) -> Option<Self> {
        (distance * 6 < touching * 5).then(|| {
            let order = if ids[0] > ids[1] { [0, 1] } else { [1, 0] };
            let (ids, indices) = (order.map(|side| ids[side]), order.map(|side| indices[side]));
            Self { ids, indices, ticks: 1, stacked_ticks: is_stack(touching, distance).into(), has_turned: false }
        })
    }

    fn has_one_goer(&self, other: &Self) -> bool {
        self.ids[0] == other.ids[0]
    }
}

#[inline]
fn is_stack(touching: i32, distance: i32) -> bool {
    distance * 8 < touching
}

impl Body {
    /// Its step out of a crush. `pace` is in quarters of its radius.
    #[inline]
    pub(super) fn squeezing_step(&self, heading: Direction, pace: i32) -> Vector {
        heading.times(self.radius * pace / 4)
    }
}

impl Arena {
    /// Ages the crushes that steering found, and sets going the troops of those that have lasted.
    #[inline]
    pub(super) fn relieve_crushes(&mut self) {
        swap(&mut self.crushes, &mut self.scratch.crushes);
        if self.scratch.troops > self.rules.tuning.throng_troops {
            self.drop_crushes_of_large_piles();
        }
        if !self.crushes.is_empty() {
            self.age_crushes();
        }
        self.scratch.crushes.clear();
    }

    /// In a pile of over `throng_troops`, one that squeezes out of a crush only goes into the next.
    fn drop_crushes_of_large_piles(&mut self) {
        let piles = &mut self.scratch.piles;
        piles.reset(self.scratch.movers.len());
        for crush in &self.crushes {
            piles.join(crush.indices);
        }
        self.crushes.retain(|crush| piles.size_of(crush.indices[0]) <= self.rules.tuning.throng_troops);
    }

    fn age_crushes(&mut self) {
        let (mut crushes, earlier) = (take(&mut self.crushes), &self.scratch.crushes);
        crushes.sort_unstable_by_key(|crush| crush.ids);
        for crush in &mut crushes {
            if let Ok(place) = earlier.binary_search_by_key(&crush.ids, |crush| crush.ids) {
                crush.ticks += earlier[place].ticks;
                crush.stacked_ticks *= 1 + earlier[place].stacked_ticks;
                crush.has_turned = earlier[place].has_turned;
            }
        }
        for own in crushes.chunk_by_mut(Crush::has_one_goer) {
            self.squeeze_out(own);
        }
        self.crushes = crushes;
    }

    /// `own` are all the crushes in which one troop is the one to go.
    fn squeeze_out(&mut self, own: &mut [Crush]) {
        let Some(pace) = self.pace(own) else { return };
        let place = own[0].indices[0] as usize;
        let index = self.scratch.movers[place].index;
        let (body, had_turned) = (&self.bodies[index], own.iter().any(|crush| crush.has_turned));
        let is_near = |has_turned| body.at.is_within(6 * body.radius, self.open_ground(body, has_turned));
        let has_turned = had_turned ^ (is_near(had_turned) && !is_near(!had_turned));
        for crush in own.iter_mut() {
            crush.has_turned = has_turned;
        }
        let heading = self.heading_for(index, self.open_ground(body, has_turned));
        let mover = &mut self.scratch.movers[place];
        mover.squeeze = pace;
        mover.heading = heading;
    }

    /// One that kept pace with another would stay on it, or carry a third along between the two.
    /// `None` until one of the crushes has lasted.
    fn pace(&self, own: &[Crush]) -> Option<i32> {
        let (tuning, movers) = (&self.rules.tuning, &self.scratch.movers);
        let has_lasted = |crush: &Crush| crush.ticks > tuning.crush_ticks || crush.stacked_ticks > tuning.stack_ticks;
        let unlike = |matters: &dyn Fn(&Crush) -> bool| {
            let is_taken =
                |pace| own.iter().any(|crush| matters(crush) && movers[crush.indices[1] as usize].squeeze == pace);
            [3, 1, 2].into_iter().find(|&pace| !is_taken(pace))
        };
        let changing = 1 + (own[0].ids[0] as i32 + self.tick).rem_euclid(3);
        own.iter().any(has_lasted).then(|| unlike(&|_| true).or_else(|| unlike(&has_lasted)).unwrap_or(changing))
    }

    /// Once contact has said where the others go, changes each pace that would leave a stack as it is.
    ///
    /// A pile has more troops than there are paces. But one troop rules out at most two of the five, so
    /// the pace that keeps fewest of the oldest stacks ends over half of them in each tick.
    pub(super) fn part_stacks(&mut self) {
        let (scratch, stack_ticks) = (&mut self.scratch, self.rules.tuning.stack_ticks);
        for own in self.crushes.chunk_by(Crush::has_one_goer) {
            let stacks = || own.iter().filter(|crush| crush.stacked_ticks > stack_ticks);
            let Some(place) = stacks().next().map(|stack| stack.indices[0]) else { continue };
            let mover = &scratch.movers[place as usize];
            let body = &self.bodies[mover.index];
            let is_kept = |stack: &Crush, step: Vector| {
                let place = stack.indices[1] as usize;
                let (other, (own_step, push)) =
                    (&self.bodies[scratch.movers[place].index], scratch.solver.step_and_push(place));
                is_stack(body.radius + other.radius, (body.at + step).distance(other.at + own_step + push))
            };
            let weight = |stack: &Crush| 1_i64 << (4 * (stack.stacked_ticks - stack_ticks).min(12));
            let kept = |&step: &Vector| stacks().filter(|stack| is_kept(stack, step)).map(weight).sum::<i64>();
            let steps = [mover.squeeze, 3, 1, 2, 4, 0].map(|pace| body.squeezing_step(mover.heading, pace));
            if let Some(step) = steps.into_iter().min_by_key(kept) {
                scratch.solver.set_disc(place, step, 0);
            }
        }
    }

    /// Even and odd ids make for different halves, so that a pile shears and no team gains.
    fn open_ground(&self, body: &Body, has_turned: bool) -> Point {
        let y = self.rules.layout.bounds.high.y / 2 * body.team.sign();
        Point::new(0, if body.id.0.is_multiple_of(2) == has_turned { -y } else { y })
    }
}
