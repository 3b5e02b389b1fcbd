//! Contact between tanks: a bounce changes their velocities, and the solver keeps them apart.

use super::map::tile_of;
use super::{FINE, TILE, Tank, TankId, Tanks};
use crate::contact::{Contact, Solver};
use crate::fault::Fault;
use crate::geometry::{COMPASS, Direction, ONE, Vector, squared};
use crate::grid::{Entry, Grid};

/// The solver stops tanks this far inside the contact distance, so that they do touch.
const BITE: i32 = 2;

/// Two tanks that touched, and what that did to their velocities.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Touch {
    /// The lower id first.
    pub tanks: [TankId; 2],
    /// From the second's centre to the first's.
    pub line: Vector,
    /// In [`FINE`] parts, before the bounce.
    pub before: [Vector; 2],
    /// The same, after it.
    pub after: [Vector; 2],
}

/// Two tanks that touch, or may within this tick.
#[derive(Clone, Copy, Debug)]
struct Meeting {
    ids: [TankId; 2],
    indices: [u32; 2],
    normal: Direction,
    touching: i32,
    depth: i32,
    is_touching: bool,
}

/// Buffers, which a snapshot leaves out.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    entries: Vec<Entry>,
    grid: Grid,
    pairs: Vec<[u32; 2]>,
    meetings: Vec<Meeting>,
    /// For each tank, whether it is in a meeting, and whether it drives into a tank that it touches.
    marks: Vec<[bool; 2]>,
    solver: Solver,
}

impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Tanks {
    pub(super) fn find_contacts(&mut self) {
        let (scratch, contact) = (&mut self.scratch, self.rules.contact_distance());
        let is_boxed = self.faults.has(Fault::BoxContact);
        let reach = |tank: &Tank| contact * if is_boxed { 3 } else { 2 } / 4 + tank.velocity().taxicab() / FINE + 2;
        let solid = (0..).zip(&self.tanks).filter(|(_, tank)| !tank.is_no_clip);
        scratch.entries.clear();
        scratch.entries.extend(solid.map(|(index, tank)| Entry { at: tank.at, reach: reach(tank), class: 1, index }));
        let longest_reach = scratch.entries.iter().map(|entry| entry.reach).max().unwrap_or(0);
        scratch.grid.rebuild(self.rules.map().bounds(), longest_reach, &scratch.entries);
        scratch.grid.pairs(1, &mut scratch.pairs);
        scratch.meetings.clear();
        for &[a, b] in &scratch.pairs {
            let indices = if self.tanks[a as usize].id < self.tanks[b as usize].id { [a, b] } else { [b, a] };
            let [first, second] = indices.map(|index| &self.tanks[index as usize]);
            let line = first.at - second.at;
            let (normal, distance) =
                if line == Vector::ZERO { (COMPASS[second.id.0 as usize * 7 % 16], 0) } else { line.polar() };
            let touching = if is_boxed { contact * ONE / normal.x.abs().max(normal.y.abs()) } else { contact };
            let (depth, is_touching) = (touching - BITE - distance, line.length_squared() < squared(touching));
            scratch.meetings.push(Meeting {
                ids: [first.id, second.id],
                indices,
                normal,
                touching,
                depth,
                is_touching,
            });
        }
        // One bounce follows another, so that none adds energy. Storage must not decide their order.
        scratch.meetings.sort_unstable_by_key(|meeting| meeting.ids);
    }

    /// A bounce and the solver see only the meetings.
    #[inline]
    pub(super) fn assert_contacts_found(&self) {
        let solid = self.tanks.iter().filter(|tank| self.faults.allow_assertions() && !tank.is_no_clip);
        for tank in solid.clone() {
            let touches = |other: &&Tank| other.at.distance_squared(tank.at) < squared(self.rules.contact_distance());
            for other in solid.clone().filter(|other| tank.id < other.id).filter(touches) {
                let place = self.scratch.meetings.binary_search_by_key(&[tank.id, other.id], |meeting| meeting.ids);
                assert!(place.is_ok(), "{tank:?} touches {other:?}, and does not meet it");
            }
        }
    }

    /// A sweep starts from a tile that is not solid.
    #[inline]
    pub(super) fn assert_moved(&self) {
        for tank in self.tanks.iter().filter(|_| self.faults.allow_assertions()) {
            assert!(!self.rules.map().is_solid(tile_of(tank.at)), "{tank:?} is in a wall");
        }
    }

    pub(super) fn bounce(&mut self) {
        let (scratch, rules) = (&mut self.scratch, &*self.rules);
        self.touches.clear();
        scratch.marks.clear();
        scratch.marks.resize(self.tanks.len(), [false; 2]);
        for &Meeting { ids, indices, normal, is_touching, .. } in &scratch.meetings {
            let indices = indices.map(|index| index as usize);
            let Ok([a, b]) = self.tanks.get_disjoint_mut(indices) else { continue };
            for (index, drives_in) in
                indices.into_iter().zip([a.facing().cosine(normal) < 0, b.facing().cosine(normal) > 0])
            {
                scratch.marks[index] = [true, scratch.marks[index][1] | is_touching & drives_in];
            }
            if !is_touching {
                continue;
            }
            let (before, builds) = ([a.velocity(), b.velocity()], [a.kind, b.kind].map(|kind| &rules.builds[kind]));
            let closing = i64::from((-normal.extent(before[0] - before[1])).max(0));
            let percent = 100 + (builds[0].elasticity_percent + builds[1].elasticity_percent) / 2;
            let share =
                |mass: i32| closing * i64::from(percent * mass) / i64::from(100 * (builds[0].mass + builds[1].mass));
            a.bounce += normal.times(share(builds[1].mass) as i32);
            b.bounce += (-normal).times(share(builds[0].mass) as i32);
            self.touches.push(Touch { tanks: ids, line: a.at - b.at, before, after: [a.velocity(), b.velocity()] });
            if self.faults.has(Fault::AxisNudge) {
                a.at = a.at + Vector::new(normal.x / (ONE * 7 / 10) * 8, normal.y / (ONE * 7 / 10) * 8);
            }
        }
        let cost = if self.faults.has(Fault::DeadStop) { i32::MAX } else { rules.settings.contact_cost_quarters };
        for (tank, _) in self.tanks.iter_mut().zip(&scratch.marks).filter(|(_, [_, drives_in])| *drives_in) {
            tank.speed_quarters = (tank.speed_quarters - cost).max(0);
        }
    }

    pub(super) fn move_tanks(&mut self) {
        let (scratch, rules) = (&mut self.scratch, &*self.rules);
        let radius = rules.contact_distance() / 2;
        scratch.solver.clear();
        for ((tank, &[meets, _]), disc) in self.tanks.iter_mut().zip(&scratch.marks).zip(0..) {
            scratch.solver.add_disc(tank.take_step(rules), Vector::ZERO, radius / 2 + tank.velocity().taxicab() / FINE);
            if meets {
                scratch.solver.walls.extend(tank.walls(rules.map(), disc));
            }
        }
        for &Meeting { indices, normal, touching, depth, .. } in &scratch.meetings {
            let masses = indices.map(|index| rules.mass(self.tanks[index as usize].kind));
            scratch.solver.contacts.push(Contact::new(indices, masses, normal, touching, touching - depth).0);
        }
        scratch.solver.solve(rules.settings.contact_passes);
        for index in 0..self.tanks.len() {
            let (step, push) = scratch.solver.step_and_push(index);
            let mut step = (step + push).at_most(TILE - 2);
            if self.faults.has(Fault::SpawnDance) {
                step += dance(&self.tanks, index, self.tick);
            }
            let tank = &mut self.tanks[index];
            tank.sweep(step, rules, self.faults);
            tank.let_bounce_decay(rules);
        }
    }
}

fn dance(tanks: &[Tank], index: usize, tick: u32) -> Vector {
    let tank = &tanks[index];
    let is_close = tanks.iter().any(|other| other.id != tank.id && other.at.is_within(TILE / 2, tank.at));
    let way = COMPASS[((tick ^ tank.id.0 << 7).wrapping_pow(2).wrapping_mul(0x9e37_79b9) >> 28) as usize];
    way.times(i32::from(is_close) * (tick - tank.born_tick).min(64) as i32)
}
