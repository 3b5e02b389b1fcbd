//! Moves the troops: their own steps, then contact, then the obstacles.

use super::ground::{Ground, Terrain};
use super::rules::{Layer, Rules};
use super::steer::Mover;
use super::{Arena, Body, State};
use crate::contact::{Sway, Wall};
use crate::fault::{Fault, Faults};
use crate::geometry::{Point, Vector};

impl<'a> Terrain<'a> {
    #[inline]
    pub(super) fn of(body: &Body, rules: &'a Rules, ground: &'a Ground) -> Self {
        let can_jump = rules.kind(body.kind).jumps && body.exit.is_none();
        let stopped_by_water = body.layer == Layer::Ground && !can_jump;
        Self { layout: &rules.layout, ground, team: body.team, radius: body.radius, stopped_by_water }
    }
}

impl Arena {
    /// Gives a troop that is under a building a place to leave for.
    #[inline]
    pub(super) fn find_exit(&mut self, index: usize) {
        let body = &self.bodies[index];
        let stays = self.faults.has(Fault::AttackerUnpushed) && body.state == State::Holding;
        if body.clearance < 0 && body.exit.is_none() && body.layer == Layer::Ground && !stays {
            self.bodies[index].exit = self.nearest_footing(body);
            self.bodies[index].plan.slack = 0;
        }
    }

    pub(super) fn move_troops(&mut self) {
        let (rules, scratch) = (&*self.rules, &mut self.scratch);
        for ((body, mover), disc) in self.bodies.iter_mut().zip(&scratch.movers).zip(0..) {
            if mover.has_neighbour && !self.faults.has(Fault::UnsweptPush) {
                let (terrain, sign) = (Terrain::of(body, rules, &self.ground), body.team.sign());
                let feels_discs = body.layer != Layer::Air && body.clearance < body.radius;
                terrain.walls(body.team.view(body.at), feels_discs, |normal, room| {
                    scratch.solver.add_wall(Wall { disc, normal: normal.flip_y(sign), room });
                });
            }
            let (step, push_limit) = body.own_step(mover, rules, &self.ground, self.faults);
            scratch.solver.add_disc(step, if self.faults.has(Fault::UncappedPush) { i32::MAX } else { push_limit });
        }
        let tuning = &rules.tuning;
        scratch.solver.solve(if scratch.troops > tuning.throng_troops {
            tuning.throng_passes
        } else {
            tuning.contact_passes
        });
        for (index, body) in self.bodies.iter_mut().enumerate() {
            let (step, push) = scratch.solver.step_and_push(index);
            if step != Vector::ZERO || push != Vector::ZERO {
                body.advance(step, push, rules, &self.ground, self.faults);
            }
        }
        scratch.movers.clear();
    }
}

impl Body {
    /// The step that it takes before contact, and how far contact may then push it.
    #[inline]
    fn own_step(&mut self, mover: &Mover, rules: &Rules, ground: &Ground, faults: Faults) -> (Vector, i32) {
        let step_and_limit = self.chosen_step(mover, rules, ground, faults);
        // Those of one pile go at different paces, so that it comes apart.
        let squeeze = || (mover.heading.times(self.radius * (3 - (mover.squeeze - 1) % 3) / 4), 0);
        if mover.squeeze > 0 { squeeze() } else { step_and_limit }
    }

    #[inline]
    fn chosen_step(&mut self, mover: &Mover, rules: &Rules, ground: &Ground, faults: Faults) -> (Vector, i32) {
        let walks = self.state == State::Moving && self.exit.is_none();
        if self.state == State::Moving && !mover.is_queued && !faults.has(Fault::NoPassingSide) {
            self.watch_progress(&rules.tuning);
        } else {
            self.patience.reset();
        }
        if walks && self.patience.shoulders && mover.has_neighbour {
            self.plan.slack = 0;
            return (mover.heading.times(self.speed.max(self.radius / 10)), 0);
        } else if walks {
            return (mover.walk(self, &rules.tuning, faults), self.radius);
        }
        self.lean = 0;
        let flight = if self.state == State::Forced { self.take_knock(faults) } else { Vector::ZERO };
        match self.exit {
            Some(_) if faults.has(Fault::SummedEjection) => (self.sum_of_ejections(rules, ground), self.radius / 4),
            Some(exit) => self.step_out(exit),
            None => (flight, self.radius),
        }
    }

    fn take_knock(&mut self, faults: Faults) -> Vector {
        let mut step = self.knock / self.knock_ticks;
        if faults.has(Fault::FloorRounding) {
            step.y = self.knock.y.div_euclid(self.knock_ticks);
        }
        self.knock_ticks -= 1;
        self.knock = if self.knock_ticks > 0 { self.knock - step } else { Vector::ZERO };
        self.look_afresh();
        step.at_most(self.radius)
    }

    /// Leaves a building. A crowd can part a pile on the way, but not hold it back.
    fn step_out(&self, exit: Point) -> (Vector, i32) {
        let (way, stride) = (self.plan.corner.unwrap_or(exit) - self.at, self.radius * 3 / 4 - 3);
        (way.at_most(stride.max(1)), if way.length() > stride { self.radius / 4 } else { 0 })
    }

    fn sum_of_ejections(&self, rules: &Rules, ground: &Ground) -> Vector {
        let at = self.team.view(self.at);
        let over = Terrain::of(self, rules, ground).discs_round(at, 0).filter(|disc| disc.covers(at));
        let to = over.fold(at, |to, disc| to + (disc.rim_point(at) - at));
        (self.team.view(to) - self.at).at_most(self.radius * 3 / 4)
    }

    #[inline]
    fn advance(&mut self, step: Vector, push: Vector, rules: &Rules, ground: &Ground, faults: Faults) {
        let mut whole = step + push;
        if self.layer == Layer::Air {
            let step = rules.layout.bounds.nearest(self.at + whole) - self.at;
            let step = if self.sway.forbids(step, self.radius) { Sway::calmed(step, self.radius) } else { step };
            self.sway.note(step);
            self.at = self.at + step;
            return;
        }
        let (mut terrain, jumps) = (Terrain::of(self, rules, ground), rules.kind(self.kind).jumps);
        if self.state == State::Forced {
            whole = whole.at_most(self.radius);
        }
        if jumps && self.layer == Layer::Ground {
            // Only its own walk takes a jumper off the bank, or a crowd would bounce it in and out.
            terrain.stopped_by_water |= self.state != State::Moving || !rules.layout.is_water(self.at + step);
        }
        if faults.has(Fault::UnsweptPush) && push != Vector::ZERO {
            terrain.stopped_by_water = false;
        }
        let from = self.team.view(self.at);
        let wanted = self.team.view(self.at + whole) - from;
        self.clearance -= wanted.taxicab();
        let is_in_the_open = self.clearance >= 0;
        let slide =
            |step| if is_in_the_open { terrain.slide_on_open_ground(from, step) } else { terrain.slide(from, step) };
        let mut to = slide(wanted);
        if self.sway.forbids(to - from, self.radius) {
            to = slide(Sway::calmed(to - from, self.radius));
        }
        self.sway.note(to - from);
        if !is_in_the_open {
            self.clearance = terrain.clearance(to);
            self.exit = self.exit.filter(|_| self.clearance < 0);
        }
        if self.state == State::Forced && to != from + wanted {
            (self.knock, self.knock_ticks) = (Vector::ZERO, 0);
        }
        let to = self.team.view(to);
        self.plan.slack = (self.plan.slack - (to - (self.at + step)).taxicab()).max(0);
        self.at = to;
        if jumps {
            self.layer = if rules.layout.is_water(to) { Layer::Jump } else { Layer::Ground };
        }
    }
}
