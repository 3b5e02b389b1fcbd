//! The arena's parameters, read from JSON and checked once, so that a tick need check nothing.

mod files;
mod kind;
mod layout;
mod mechanics;
mod row;
mod settings;

use std::path::Path;
use std::sync::{Arc, LazyLock};

pub(crate) use kind::{Blow, Brood};
pub use kind::{Kind, KindId, Layer};
pub(crate) use layout::Bridge;
pub use layout::Layout;
pub(crate) use settings::{Clock, Tower, Tuning};

use super::ground::Ground;
use crate::data::{DataError, File};
use files::Files;

/// The ground, the kinds of unit and the clock that an [`Arena`](super::Arena) plays by.
#[derive(Debug)]
pub struct Rules {
    pub(crate) layout: Layout,
    pub(crate) kinds: Vec<Kind>,
    pub(crate) towers: Vec<(Tower, KindId)>,
    pub(crate) clock: Clock,
    pub(crate) tuning: Tuning,
    pub(crate) widest_troop: i32,
    pub(crate) widest_walker: i32,
    notes: Vec<String>,
    fingerprint: Option<String>,
}

impl Rules {
    /// The rules that are built into the library.
    pub fn built_in() -> Arc<Self> {
        static RULES: LazyLock<Arc<Rules>> =
            LazyLock::new(|| Files::read(None).and_then(Rules::from_files).expect("the built-in data is valid"));
        RULES.clone()
    }

    /// Reads a folder laid out like the project's `data/`. A file that is not there is built in.
    pub fn load(folder: &Path) -> Result<Arc<Self>, DataError> {
        Self::from_files(Files::read(Some(folder))?)
    }

    fn from_files(files: Files) -> Result<Arc<Self>, DataError> {
        let settings = settings::Settings::read(&files.arena)?;
        let (kinds, mut notes) = kind::read_all(&files, &settings)?;
        notes.extend(mechanics::ignored(&files));
        let widest = |wanted: fn(&Kind) -> bool| {
            kinds.iter().filter(|kind| !kind.is_fixed() && wanted(kind)).map(|kind| kind.radius).max()
        };
        let mut rules = Self {
            layout: Layout::new(&settings, &files.arena)?,
            widest_troop: widest(|_| true).unwrap_or(0),
            widest_walker: widest(|kind| kind.layer == Layer::Ground).unwrap_or(0),
            kinds,
            towers: Vec::new(),
            clock: settings.clock,
            tuning: settings.tuning,
            notes,
            fingerprint: files.fingerprint,
        };
        rules.towers = rules.place_towers(settings.towers, &files.arena)?;
        Ok(Arc::new(rules))
    }

    /// Holds the towers to the rule for buildings, on which routing relies.
    fn place_towers(&self, towers: Vec<Tower>, file: &File) -> Result<Vec<(Tower, KindId)>, DataError> {
        let mut ground = Ground::default();
        let mut placed: Vec<(Tower, KindId)> = Vec::new();
        for (number, tower) in towers.into_iter().enumerate() {
            let error = |cause: String| file.error(format!("towers[{number}]"), cause);
            let kind = self.kind_named(&tower.kind).filter(|&kind| self.kind(kind).is_tower);
            let kind = kind.ok_or_else(|| error(format!("`{}` is not in `tower_kinds`", tower.kind)))?;
            if placed.iter().any(|(other, _)| other.name == tower.name) {
                return Err(error(format!("a second tower is named `{}`", tower.name)));
            }
            if !self.layout.bounds.contains(tower.at()) || tower.at().y > 0 {
                return Err(error("it must stand inside the arena at negative y, as team 0's".into()));
            }
            let added = ground.add(self, super::BodyId(number as u32), tower.at(), self.kind(kind).radius);
            added.map_err(|refusal| error(refusal.to_string()))?;
            placed.push((tower, kind));
        }
        Ok(placed)
    }

    /// The bounds, the river and its bridges.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Every kind of body, in the order of their ids.
    pub fn kinds(&self) -> impl Iterator<Item = (KindId, &Kind)> {
        (0..).map(KindId).zip(&self.kinds)
    }

    /// The parameters of one kind.
    #[inline]
    pub fn kind(&self, id: KindId) -> &Kind {
        &self.kinds[id.index()]
    }

    /// The kind with this name, such as `mega_minion`.
    pub fn kind_named(&self, name: &str) -> Option<KindId> {
        self.kinds().find(|(_, kind)| kind.name == name).map(|(id, _)| id)
    }

    /// What the data held that the arena left out: skipped rows and mechanics it does not model.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// SHA-256 of the loaded files' content, whatever their spacing. `None` for the built-in rules.
    pub fn fingerprint(&self) -> Option<&str> {
        self.fingerprint.as_deref()
    }
}
