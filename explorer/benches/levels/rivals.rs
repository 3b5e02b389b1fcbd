//! A random walk, the plain RRT and Go-Explore. Each gets its snapshots for nothing, and is told at once when it has
//! met the slip.

use std::f64::consts::TAU;

use itertools::iproduct;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rstar::RTree;
use rstar::primitives::GeomWithData;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::engines::{Engine, metres};
use crate::level::{Level, ROOM, Slip};

/// The side of a place, and the ticks that it takes to cross one, as Jostle has them.
const PLACE: f64 = 0.8;
const PLACE_TICKS: u64 = 8;
const HALF_HEIGHT: f64 = 0.9;
const LIFE_TICKS: u64 = 50_000;
const MOVES_A_VISIT: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rival {
    Walk,
    Rrt,
    GoExplore,
}

#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The mean length of a move.
    pub hold_ticks: u32,
    pub jump_chance: f64,
    /// Of Go-Explore's cells.
    pub cell: f64,
}

struct Run<'a> {
    level: &'a Level,
    tuning: Tuning,
    rng: ChaCha8Rng,
    ticks: u64,
    has_met: bool,
    /// For the low door: where it has been, and when it was last somewhere new.
    places: FxHashSet<[i32; 3]>,
    rooms: FxHashSet<[i32; 2]>,
    news_tick: u64,
}

fn is_in(extent: [f64; 6], point: [f64; 3]) -> bool {
    (0..3).all(|axis| (extent[axis]..=extent[axis + 3]).contains(&point[axis]))
}

impl Rival {
    pub const ALL: [Self; 3] = [Self::Walk, Self::Rrt, Self::GoExplore];

    pub fn tunings(self) -> Vec<Tuning> {
        let cells: &[f64] = if self == Self::GoExplore { &[1.0, 2.0, 4.0] } else { &[0.0] };
        let all = iproduct!([6, 15, 40, 100], [0.15, 0.6], cells);
        all.map(|(hold_ticks, jump_chance, &cell)| Tuning { hold_ticks, jump_chance, cell }).collect()
    }

    /// The ticks that it takes to meet the slip, or `None` after `cap`.
    pub fn search<E: Engine>(self, start: &E, level: &Level, (tuning, seed): (Tuning, u64), cap: u64) -> Option<u64> {
        let (places, rooms) = Default::default();
        let mut run = Run {
            level,
            tuning,
            rng: ChaCha8Rng::seed_from_u64(seed),
            ticks: 0,
            has_met: false,
            places,
            rooms,
            news_tick: 0,
        };
        match self {
            Self::Walk => run.walk(start, cap),
            Self::Rrt => run.rrt(start, cap),
            Self::GoExplore => run.go_explore(start, cap),
        }
        run.has_met.then_some(run.ticks)
    }
}

impl Run<'_> {
    fn goes_on(&self, cap: u64) -> bool {
        !self.has_met && self.ticks < cap
    }

    fn look(&mut self, [x, y, z]: [f64; 3]) {
        let (level, centre) = (self.level, [x, y + HALF_HEIGHT, z]);
        self.has_met |= match level.slip {
            Slip::Hole | Slip::Gap | Slip::Jumps => y < -3.0,
            Slip::Panel => level.ghost.is_some_and(|ghost| is_in(metres(ghost), centre)),
            Slip::Crate => is_in(metres(level.vault), centre),
            Slip::Pit => y < -1.5,
            Slip::Door => self.has_run_out([x, y, z]),
            Slip::None => false,
        };
    }

    /// By Jostle's rule. It must also have been in every other room, or it would blame sound levels too.
    fn has_run_out(&mut self, [x, y, z]: [f64; 3]) -> bool {
        let [column, row] = [x, z].map(|length| (length / PLACE) as i32);
        for (right, down) in iproduct!(-1..=1, -1..=1).filter(|_| self.ticks.is_multiple_of(4) && y < 0.1) {
            if self.places.insert([column + right, 0, row + down]) {
                self.news_tick = self.ticks;
            }
        }
        self.rooms.insert([x, z].map(|length| (length * 1000.0) as i32 / ROOM));
        self.rooms.len() as i32 + 1 >= self.level.rooms.pow(2)
            && self.ticks - self.news_tick > (200 + self.places.len() as u64 / 2) * PLACE_TICKS
    }

    /// Holds the direction `turns` for a random time, and perhaps jumps on one of those ticks.
    fn play<E: Engine>(&mut self, engine: &mut E, turns: f64, mut on_tick: impl FnMut(&E)) {
        let ticks = self.rng.random_range(1..2 * self.tuning.hold_ticks);
        let jump = self.rng.random_bool(self.tuning.jump_chance).then(|| self.rng.random_range(0..ticks));
        engine.steer([(turns * TAU).cos(), (turns * TAU).sin()]);
        for tick in 0..ticks {
            if jump == Some(tick) {
                engine.jump();
            }
            engine.step();
            self.ticks += u64::from(!self.has_met);
            self.look(engine.feet());
            on_tick(engine);
        }
    }

    fn walk<E: Engine>(&mut self, start: &E, cap: u64) {
        while self.goes_on(cap) {
            let (mut engine, end) = (start.clone(), self.ticks + LIFE_TICKS);
            while self.goes_on(cap.min(end)) {
                let turns = self.rng.random();
                self.play(&mut engine, turns, |_| {});
            }
        }
    }

    fn rrt<E: Engine>(&mut self, start: &E, cap: u64) {
        let (mut states, mut tree, bounds) = (vec![start.clone()], RTree::new(), metres(self.level.bounds()));
        tree.insert(GeomWithData::new(start.feet(), 0));
        while self.goes_on(cap) {
            let sample = [0, 1, 2].map(|axis| self.rng.random_range(bounds[axis]..bounds[axis + 3]));
            let mut engine = states[tree.nearest_neighbor(&sample).map_or(0, |nearest| nearest.data)].clone();
            let [x, _, z] = engine.feet();
            // Half the time it heads for the sample, and otherwise it tries a random input, as the plain RRT does.
            let turns = if self.rng.random() { (sample[2] - z).atan2(sample[0] - x) / TAU } else { self.rng.random() };
            self.play(&mut engine, turns, |_| {});
            if tree.nearest_neighbor(&engine.feet()).is_none_or(|nearest| *nearest.geom() != engine.feet()) {
                tree.insert(GeomWithData::new(engine.feet(), states.len()));
                states.push(engine);
            }
        }
    }

    fn go_explore<E: Engine>(&mut self, start: &E, cap: u64) {
        // Each cell's state, and how often it has been chosen or seen.
        let (mut cells, mut places, side) = (vec![(start.clone(), 0.0_f64)], FxHashMap::default(), self.tuning.cell);
        while self.goes_on(cap) {
            let entrants: Vec<_> = (0..32).map(|_| self.rng.random_range(0..cells.len())).collect();
            let chosen = *entrants.choose_weighted(&mut self.rng, |&cell| (1.0 + cells[cell].1).powi(-2)).unwrap_or(&0);
            cells[chosen].1 += 1.0;
            let mut engine = cells[chosen].0.clone();
            for _ in 0..MOVES_A_VISIT {
                let (turns, mut last) = (self.rng.random(), None);
                self.play(&mut engine, turns, |engine| {
                    let [x, y, z] = engine.feet();
                    let key = [x / side, y + 0.5, z / side].map(|place| place.floor() as i32);
                    if last.replace(key) != Some(key) {
                        let cell = *places.entry(key).or_insert(cells.len());
                        cells.extend((cell == cells.len()).then(|| (engine.clone(), 0.0)));
                        cells[cell].1 += 0.25;
                    }
                });
            }
        }
    }
}
