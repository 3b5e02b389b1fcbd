//! Moves the troops: their own steps, then contact, then the obstacles.

use super::ground::{Ground, Terrain};
use super::neighbours::Mover;
use super::rules::{Layer, Rules};
use super::{Arena, Body, State};
use crate::contact::Wall;
use crate::fault::{Fault, Faults};
use crate::geometry::{Direction, Vector, scale};

impl<'a> Terrain<'a> {
    #[inline]
    pub(super) fn of(body: &Body, rules: &'a Rules, ground: &'a Ground) -> Self {
        let can_jump = body.jumps && body.exit.is_none();
        let stopped_by_water = body.layer == Layer::Ground && !can_jump;
        Self { layout: &rules.layout, ground, team: body.team, radius: body.radius, stopped_by_water }
    }
}

impl Arena {
    pub(super) fn move_troops(&mut self) {
        self.settle_contacts();
        let (rules, scratch) = (&*self.rules, &mut self.scratch);
        let (mut longest, mut has_jumped) = (0, false);
        for (body, place) in self.bodies.iter_mut().zip(&mut scratch.mover_places) {
            let is_alone = place.is_none();
            let (step, push) = match place.take() {
                Some(place) => scratch.solver.step_and_push(place as usize),
                None if matches!(body.state, State::Holding | State::Ghost) && body.exit.is_none() => {
                    body.last_push = Vector::ZERO;
                    continue;
                }
                None => (body.own_step(None, rules, &self.ground, self.faults), Vector::ZERO),
            };
            let (from, layer) = (body.at, body.layer);
            if step != Vector::ZERO || push != Vector::ZERO {
                body.advance(step, push, rules, &self.ground, self.faults);
                if self.faults.has(Fault::DoubleStep) && body.at.x % 2400 == 0 && body.at.y % 2400 == 0 {
                    body.advance(step, push, rules, &self.ground, self.faults);
                }
                longest = longest.max((body.at - from).taxicab());
                has_jumped |= body.layer != layer;
            }
            body.last_push = push;
            if !(is_alone && body.delay.ticks == 0) && body.walks() && !self.faults.has(Fault::NoPassingSide) {
                body.note_progress(body.at - from, &rules.tuning);
            }
        }
        scratch.movers.clear();
        self.note_longest_step(longest);
        if has_jumped {
            self.outdate_searches();
        }
    }

    #[inline]
    fn settle_contacts(&mut self) {
        let (rules, scratch) = (&*self.rules, &mut self.scratch);
        for (disc, mover) in (0..).zip(&scratch.movers) {
            let (body, solver) = (&mut self.bodies[mover.index as usize], &mut scratch.solver);
            if scratch.is_steering_tick && mover.walks && !self.faults.has(Fault::NoSeparation) {
                body.bend_course(mover.steering, &rules.tuning, self.faults);
            }
            let step = body.own_step(Some(mover), rules, &self.ground, self.faults);
            let wall_count = solver.walls.len();
            if !self.faults.has(Fault::UnsweptPush) {
                let feels_discs = body.layer != Layer::Air && body.clearance < body.radius;
                body.terrain_for(step, rules, &self.ground).walls(
                    body.team.view(body.at),
                    feels_discs,
                    |normal, room| {
                        solver.walls.push(Wall { disc, normal: normal.flip_y(body.team.sign()), room });
                    },
                );
            }
            let never_escapes = self.faults.has(Fault::NoSeparation) || self.faults.has(Fault::ParityOnly);
            let is_at_obstacle = solver.walls.len() > wall_count && !never_escapes;
            if let Some((normal, least)) = body.least_progress(mover, step) {
                solver.walls.push(Wall { disc, normal, room: -least });
            }
            body.note_contacts(mover, is_at_obstacle, &rules.tuning);
            let mut push_limit = if self.faults.has(Fault::UncappedPush) { i32::MAX } else { body.radius };
            if body.is_under_building() {
                push_limit =
                    body.exit.map_or(0, |exit| if exit.is_within(body.radius, body.at) { 0 } else { body.radius / 4 });
            }
            // Its push would throw a troop that then has no neighbour, and seems to swerve by itself.
            if body.jumps && body.changes_layer(step, rules) {
                solver.contacts.retain(|contact| !contact.discs.contains(&disc));
                push_limit = 0;
            }
            // A pile that goes on spreading as it was opens in a few ticks. The overlap bounds that, so it ends at rest.
            let guess = body.last_push.at_most(scale(3 * body.radius, mover.depth).min(push_limit));
            solver.add_disc(step, guess, push_limit);
        }
        scratch.solver.solve(rules.tuning.contact_passes);
    }
}

impl Body {
    /// The step that it takes before contact.
    #[inline(always)]
    fn own_step(&mut self, mover: Option<&Mover>, rules: &Rules, ground: &Ground, faults: Faults) -> Vector {
        if mover.is_none() {
            self.delay.note_solitude();
        }
        if self.walks() {
            let speed = mover.map_or(self.speed, |mover| self.speed_in_crowd(mover, &rules.tuning));
            let step = self.walk(speed, &rules.tuning);
            // Its way was priced from the corner. From a little beyond, it might be told to turn back.
            let corner = self.plan.corner.filter(|corner| mover.is_none() && corner.is_within(self.speed, self.at));
            return corner.map_or(step, |corner| corner - self.at);
        }
        self.facing = Direction::NONE;
        self.delay.stop_waiting();
        let flight = if self.state == State::Forced { self.take_knock(faults) } else { Vector::ZERO };
        match self.exit {
            Some(_) if !self.is_under_building() => {
                self.heading.times(mover.filter(|mover| self.goes_first(mover)).map_or(0, |_| self.escape_speed()))
            }
            Some(_) if faults.has(Fault::SummedEjection) => self.sum_of_ejections(rules, ground),
            Some(exit) => (self.plan.corner.unwrap_or(exit) - self.at).at_most((self.radius * 3 / 4).max(1)),
            None => flight,
        }
    }

    /// The way in which a crowd cannot hold it back, and how far it goes that way at least.
    #[inline]
    fn least_progress(&self, mover: &Mover, step: Vector) -> Option<(Direction, i32)> {
        if self.goes_first(mover) {
            let way = if self.walks() { self.facing } else { self.heading };
            return Some((way, way.extent(step)));
        }
        // A jumper that was thrown back on to the bank would only bounce in and out.
        (self.layer == Layer::Jump).then_some((self.heading, 0))
    }

    /// The ground as it meets it in a tick in which it takes `step`.
    #[inline]
    fn terrain_for<'a>(&self, step: Vector, rules: &'a Rules, ground: &'a Ground) -> Terrain<'a> {
        let terrain = Terrain::of(self, rules, ground);
        let takes_off = || self.jumps && self.changes_layer(step, rules);
        Terrain { stopped_by_water: self.layer == Layer::Ground && !takes_off(), ..terrain }
    }

    /// Whether a jumper takes off or lands with `step`. Only its own walk takes it off the bank, or a
    /// crowd would bounce it in and out.
    fn changes_layer(&self, step: Vector, rules: &Rules) -> bool {
        let is_wet = rules.layout.is_water(self.at + step);
        match self.layer {
            Layer::Ground => is_wet && self.walks() && rules.layout.is_water(self.at + self.heading.times(self.speed)),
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
        step
    }

    fn sum_of_ejections(&self, rules: &Rules, ground: &Ground) -> Vector {
        let at = self.team.view(self.at);
        let over = Terrain::of(self, rules, ground).discs_round(at, 0).filter(|disc| disc.covers(at));
        let to = over.fold(at, |to, disc| to + (disc.rim_point(at) - at));
        (self.team.view(to) - self.at).at_most(self.radius * 3 / 4)
    }

    #[inline(always)]
    fn advance(&mut self, step: Vector, push: Vector, rules: &Rules, ground: &Ground, faults: Faults) {
        let whole = (step + push).at_most(if faults.has(Fault::UncappedPush) { i32::MAX } else { self.radius });
        // A knockback is spent on a crowd that all but stops it. It would only grind on, far harder than any walk.
        if self.state == State::Forced && 4 * whole.dot(step) < step.length_squared() {
            (self.knock, self.knock_ticks) = (Vector::ZERO, 0);
        }
        self.plan.slack = (self.plan.slack - push.taxicab()).max(0);
        if self.layer == Layer::Air {
            self.at = rules.layout.bounds.nearest(self.at + whole);
            return;
        }
        self.clearance -= whole.taxicab();
        if self.clearance >= 0 && rules.layout.is_open(self.at, self.radius + 1) {
            self.at = self.at + whole;
        } else {
            self.slide(step, whole, rules, ground, faults);
        }
    }

    /// Moves by `whole` along the obstacles. `step` is its own part of that.
    fn slide(&mut self, step: Vector, whole: Vector, rules: &Rules, ground: &Ground, faults: Faults) {
        let mut terrain = self.terrain_for(step, rules, ground);
        if faults.has(Fault::UnsweptPush) && whole != step {
            terrain.stopped_by_water = false;
        }
        if faults.has(Fault::AxisKnockback) && self.state == State::Forced && self.knock.x == 0 && whole.x == 0 {
            terrain.stopped_by_water = false;
        }
        let from = self.team.view(self.at);
        let wanted = self.team.view(self.at + whole) - from;
        let to =
            if self.clearance >= 0 { terrain.slide_on_open_ground(from, wanted) } else { terrain.slide(from, wanted) };
        if self.clearance < 0 {
            self.clearance = terrain.clearance(to);
        }
        if self.state == State::Forced && to != from + wanted {
            (self.knock, self.knock_ticks) = (Vector::ZERO, 0);
        }
        let to = self.team.view(to);
        self.plan.slack -= (to - (self.at + whole)).taxicab();
        self.at = to;
        if self.jumps {
            let drops = faults.has(Fault::InterruptedJump) && self.state == State::Forced;
            self.layer = if rules.layout.is_water(to) && !drops { Layer::Jump } else { Layer::Ground };
        }
    }
}
