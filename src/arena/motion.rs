//! Moves the troops: their own steps, then contact, then the obstacles.

use super::fetch::{BATCH, fetch_ahead};
use super::ground::{Ground, Terrain};
use super::rules::{Layer, Rules};
use super::steer::Mover;
use super::{Arena, Body, State};
use crate::contact::{Sway, Wall};
use crate::fault::{Fault, Faults};
use crate::geometry::{Direction, Point, Vector};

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
            let (terrain, at) = (Terrain::of(body, &self.rules, &self.ground), body.team.view(body.at));
            self.bodies[index].exit = match self.nearest_footing(body) {
                _ if self.faults.has(Fault::CentredNoExit) && terrain.discs_round(at, 0).any(|disc| disc.at == at) => {
                    None
                }
                _ if self.faults.has(Fault::EjectIntoRiver) => {
                    Terrain { stopped_by_water: false, ..terrain }.nearest_free(at).map(|exit| body.team.view(exit))
                }
                exit => exit,
            };
            self.bodies[index].plan.slack = 0;
        }
    }

    pub(super) fn move_troops(&mut self) {
        self.settle_contacts();
        self.part_stacks();
        let (rules, scratch) = (&*self.rules, &mut self.scratch);
        let (mut longest_squared, mut has_jumped) = (0, false);
        for (body, place) in self.bodies.iter_mut().zip(&mut scratch.mover_places) {
            let (step, push) = match place.take() {
                Some(place) => scratch.solver.step_and_push(place as usize),
                None if body.is_fixed() => continue,
                None => (body.own_step(None, rules, &self.ground, self.faults).0, Vector::ZERO),
            };
            if step != Vector::ZERO || push != Vector::ZERO {
                let (from, layer) = (body.at, body.layer);
                body.advance(step, push, rules, &self.ground, self.faults);
                if self.faults.has(Fault::DoubleStep) && body.at.x % 2400 == 0 && body.at.y % 2400 == 0 {
                    body.advance(step, push, rules, &self.ground, self.faults);
                }
                longest_squared = longest_squared.max(body.at.distance_squared(from));
                has_jumped |= body.layer != layer;
            }
        }
        scratch.movers.clear();
        self.drift += longest_squared.isqrt() + 1;
        if has_jumped {
            self.outdate_searches();
        }
    }

    #[inline]
    fn settle_contacts(&mut self) {
        let (rules, scratch) = (&*self.rules, &mut self.scratch);
        scratch.solver.set_disc_count(scratch.movers.len());
        // In the order of storage, since a mover is quicker to fetch than a body.
        let count = self.bodies.len();
        for (index, (body, &place)) in self.bodies.iter_mut().zip(&scratch.mover_places).enumerate() {
            if index % BATCH == 0 {
                let places = scratch.mover_places[index..].iter().take(BATCH).flatten();
                fetch_ahead(count, places.map(|&place| scratch.movers[place as usize]));
            }
            let Some(disc) = place else { continue };
            let mover = &scratch.movers[disc as usize];
            if !self.faults.has(Fault::UnsweptPush) {
                let (terrain, sign) = (Terrain::of(body, rules, &self.ground), body.team.sign());
                let feels_discs = body.layer != Layer::Air && body.clearance < body.radius;
                terrain.walls(body.team.view(body.at), feels_discs, |normal, room| {
                    scratch.solver.add_wall(Wall { disc, normal: normal.flip_y(sign), room });
                });
            }
            let (mut step, mut push_limit) = body.own_step(Some(mover), rules, &self.ground, self.faults);
            if mover.squeeze > 0 {
                (step, push_limit, body.plan.slack) = (body.squeezing_step(mover.heading, mover.squeeze), 0, 0);
            }
            // Its push would throw a troop that then has no neighbour, and seems to swerve by itself.
            if rules.kind(body.kind).jumps && body.changes_layer(step, rules) {
                scratch.solver.release(disc);
            }
            scratch.solver.set_disc(
                disc,
                step,
                if self.faults.has(Fault::UncappedPush) { i32::MAX } else { push_limit },
            );
        }
        scratch.solver.solve(match &rules.tuning {
            tuning if scratch.troops > tuning.throng_troops => tuning.throng_passes,
            tuning if self.crushes.is_empty() => tuning.contact_passes,
            tuning => tuning.crush_passes,
        });
    }
}

impl Body {
    /// The step that it takes before contact, and how far contact may then push it.
    #[inline(always)]
    fn own_step(&mut self, mover: Option<&Mover>, rules: &Rules, ground: &Ground, faults: Faults) -> (Vector, i32) {
        let is_queued = mover.is_some_and(|mover| mover.is_queued);
        if self.state == State::Moving && !is_queued && !faults.has(Fault::NoPassingSide) {
            self.watch_progress(&rules.tuning);
        } else {
            self.patience.reset();
        }
        let walks = self.state == State::Moving && self.exit.is_none();
        match mover.filter(|_| walks) {
            Some(mover) if self.patience.shoulders && mover.shoulders => {
                self.plan.slack = 0;
                return (self.heading.times(self.speed.max(self.radius / 10)), 0);
            }
            Some(mover) => return (mover.walk(self, &rules.tuning, faults), self.radius),
            None => self.lean = 0,
        }
        if walks {
            // Its way was priced from the corner. From a little beyond, it might be told to turn back.
            let corner = self
                .plan
                .corner
                .filter(|corner| corner.is_within(self.speed, self.at) && self.heading != Direction::NONE);
            return (corner.map_or(self.heading.times(self.speed), |corner| corner - self.at), self.radius);
        }
        let flight = if self.state == State::Forced { self.take_knock(faults) } else { Vector::ZERO };
        match self.exit {
            Some(_) if faults.has(Fault::SummedEjection) => (self.sum_of_ejections(rules, ground), self.radius / 4),
            Some(exit) => self.step_out(exit),
            None => (flight, self.radius),
        }
    }

    /// Whether a jumper takes off or lands with `step`. Only its own walk takes it off the bank, or a
    /// crowd would bounce it in and out.
    fn changes_layer(&self, step: Vector, rules: &Rules) -> bool {
        let is_wet = rules.layout.is_water(self.at + step);
        match self.layer {
            Layer::Ground => is_wet && self.state == State::Moving && self.exit.is_none(),
            Layer::Jump => !is_wet,
            Layer::Air => false,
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
            terrain.stopped_by_water |= !self.changes_layer(step, rules);
        }
        if faults.has(Fault::UnsweptPush) && push != Vector::ZERO {
            terrain.stopped_by_water = false;
        }
        if faults.has(Fault::AxisKnockback) && self.state == State::Forced && self.knock.x == 0 && whole.x == 0 {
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
            if self.clearance >= 0 && self.exit.take().is_some() {
                self.look_afresh();
            }
        }
        if self.state == State::Forced && to != from + wanted {
            self.knock = Vector::ZERO;
            self.knock_ticks = 0;
        }
        let to = self.team.view(to);
        self.plan.slack = (self.plan.slack - (to - (self.at + step)).taxicab()).max(0);
        self.at = to;
        if jumps {
            let drops = faults.has(Fault::InterruptedJump) && self.state == State::Forced;
            self.layer = if rules.layout.is_water(to) && !drops { Layer::Jump } else { Layer::Ground };
        }
    }
}
