//! Adapters for the built-in worlds. Nothing else in the rig names the engine crate.

mod arena;
mod snake;
mod tanks;
mod walker;

use jostle_engine::{Fault, Faults};
use rustc_hash::FxHashMap;

use super::catalog::Entry;
use super::frame::{Detail, Frame};
use super::{Catalog, Data, Options, Rect, Simulation, Source};
use crate::math::Vec2;
use crate::scenario::{Name, Point};

impl Catalog {
    /// Jostle's own worlds.
    pub fn built_in() -> Self {
        Self { entries: entries() }
    }
}

fn entries() -> Vec<Entry> {
    let entry = |name: &str, summary, step_symbol, open: fn(&Options, Faults) -> anyhow::Result<Source>| {
        let faults = Fault::ALL.iter().filter(|fault| fault.world() == name);
        let is_on = |options: &Options, fault: &Fault| options.faults.iter().any(|name| name == fault.name());
        Entry {
            name: name.into(),
            summary,
            faults: faults.map(|fault| (fault.name(), fault.summary())).collect(),
            step_symbol: Some(step_symbol),
            open: Box::new(move |options| {
                open(options, Fault::ALL.iter().copied().filter(|fault| is_on(options, fault)).collect())
            }),
        }
    };
    vec![
        entry("arena", "A two-team lane battle across a river", "jostle_engine::arena::Arena::step", arena::open),
        entry("tanks", "Tanks on a tile map", "jostle_engine::tanks::Tanks::step", tanks::open),
        entry("snake", "Snakes on a grid, and their Strike", "jostle_engine::snake::Snakes::step", snake::open),
        entry(
            "walker",
            "Players that walk and jump in a 3D level",
            "jostle_engine::walker::Walker::step",
            walker::open,
        ),
    ]
}

/// A source whose runs begin as `start`, on the data that has this fingerprint.
fn source<S: Simulation + Clone + Send + Sync>(start: S, options: &Options, fingerprint: Option<&str>) -> Source {
    let mut source = Source::simulation(move || start.clone());
    source.data = options.data.clone().zip(fingerprint).map(|(path, hash)| Data { path, fingerprint: hash.into() });
    source
}

/// The margin of an invariant that either holds or does not.
fn verdict(holds: bool) -> f64 {
    if holds { 1.0 } else { -1.0 }
}

/// The names that a scenario gave, by id and back.
#[derive(Clone, Default)]
struct Names {
    by_id: Vec<Option<Name>>,
    ids: FxHashMap<Name, u32>,
}

impl Names {
    fn give(&mut self, id: u32, name: Option<&Name>) {
        if let Some(name) = name {
            self.by_id.resize(self.by_id.len().max(id as usize + 1), None);
            self.by_id[id as usize] = Some(name.clone());
            self.ids.insert(name.clone(), id);
        }
    }

    #[inline]
    fn of(&self, id: u32) -> Option<Name> {
        self.by_id.get(id as usize)?.clone()
    }

    fn id(&self, name: &Name) -> Option<u32> {
        self.ids.get(name).copied()
    }
}

impl Point {
    #[inline]
    fn from_engine(point: jostle_engine::Point) -> Self {
        [point.x, point.y].into()
    }

    /// A direction may be of any length, such as `[0.6, 0.8]`.
    fn to_engine_direction(self) -> jostle_engine::Vector {
        (self.unit() * 16384.0).to_engine_vector()
    }

    fn to_engine(self) -> jostle_engine::Point {
        jostle_engine::Point::new(self.x.round() as i32, self.y.round() as i32)
    }

    fn to_engine_vector(self) -> jostle_engine::Vector {
        self.to_engine() - jostle_engine::Point::default()
    }
}

impl Vec2 {
    fn from_engine(vector: jostle_engine::Vector) -> Self {
        [vector.x, vector.y].into()
    }
}

impl Rect {
    fn from_engine(rect: jostle_engine::Rect) -> Self {
        Self::new(Point::from_engine(rect.low), Point::from_engine(rect.high))
    }
}

/// An invariant of a world's own, and the sentence for when it is broken.
type Named = (&'static str, &'static str);

/// Gives a margin, with its detail if it is broken.
#[inline]
fn give_margin(
    frame: &mut Frame,
    (invariant, message): Named,
    margin: f64,
    bodies: impl FnOnce() -> Vec<i64>,
) -> Option<&mut Detail> {
    frame.margin(invariant, margin);
    (margin < 0.0).then(|| frame.detail(invariant, &bodies(), message))
}
