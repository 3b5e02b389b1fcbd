//! Adapters for the built-in worlds. Nothing else in the rig names the engine crate.

mod arena;

use jostle_engine::{Fault, Faults};
use rustc_hash::FxHashMap;

use super::catalog::Entry;
use super::{Options, Rect, Source};
use crate::scenario::{Name, Point};

pub(super) fn entries() -> Vec<Entry> {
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
    vec![entry("arena", "A two-team lane battle across a river", "jostle_engine::arena::Arena::step", arena::open)]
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

    fn to_engine(self) -> jostle_engine::Point {
        jostle_engine::Point::new(self.x.round() as i32, self.y.round() as i32)
    }

    fn to_engine_vector(self) -> jostle_engine::Vector {
        self.to_engine() - jostle_engine::Point::default()
    }
}

impl Rect {
    fn from_engine(rect: jostle_engine::Rect) -> Self {
        Self::new(Point::from_engine(rect.low), Point::from_engine(rect.high))
    }
}
