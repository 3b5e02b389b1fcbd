//! The grid and the parameters that snakes play by.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use crate::data::{DataError, Folder, built_in, parameters, within};
use crate::geometry::{Point, Rect, Vector};

const MAX_SNAKE_LENGTH: i32 = 1024;

parameters! {
    Settings {
        width: 3..=1024,
        height: 3..=1024,
        first_energy: 0..=1000,
        most_energy: 0..=1000,
        strike_cost: 0..=1000,
    } and {
        wrap: bool,
        lengths: BTreeMap<String, i32>,
        /// Those outside a smaller grid are left out.
        snails: Vec<[i32; 2]>,
    }
}

/// The grid, the kinds of snake and the parameters that [`Snakes`](super::Snakes) play by.
#[derive(Clone, Debug)]
pub struct Rules {
    pub(super) settings: Settings,
    fingerprint: Option<String>,
}

impl Rules {
    /// The rules that are built into the library.
    pub fn built_in() -> Arc<Self> {
        static RULES: LazyLock<Arc<Rules>> = LazyLock::new(|| Rules::read(None).expect("the built-in data is valid"));
        RULES.clone()
    }

    /// Reads `snake.json` in a folder. It need hold only what differs from the built-in one.
    pub fn load(folder: &Path) -> Result<Arc<Self>, DataError> {
        Self::read(Some(folder))
    }

    fn read(folder: Option<&Path>) -> Result<Arc<Self>, DataError> {
        let mut folder = Folder::new(folder);
        let file = folder.file(built_in!("snake.json"))?;
        let settings: Settings = file.decode()?;
        settings.check(&file, "")?;
        for (name, &length) in &settings.lengths {
            within(length.into(), 2..=MAX_SNAKE_LENGTH)
                .map_err(|cause| file.error(format!("lengths.{name}"), cause))?;
        }
        Ok(Arc::new(Self { settings, fingerprint: folder.fingerprint()? }))
    }

    /// The first and the last cell. y runs south.
    pub fn cells(&self) -> Rect {
        Rect::new(0, 0, self.settings.width - 1, self.settings.height - 1)
    }

    /// Whether opposite edges join. Otherwise they are walls.
    pub fn wraps(&self) -> bool {
        self.settings.wrap
    }

    /// Each kind of snake, with its length.
    pub fn kinds(&self) -> impl Iterator<Item = (&str, usize)> {
        self.settings.lengths.iter().map(|(name, &length)| (name.as_str(), length as usize))
    }

    /// The energy that a Strike takes.
    pub fn strike_cost(&self) -> i32 {
        self.settings.strike_cost
    }

    /// SHA-256 of the loaded file's content. `None` for the built-in rules.
    pub fn fingerprint(&self) -> Option<&str> {
        self.fingerprint.as_deref()
    }

    /// The cell that `point` stands for, or `None` beyond a wall.
    #[inline]
    pub(super) fn cell(&self, point: Point) -> Option<Point> {
        let wrapped = || Point::new(point.x.rem_euclid(self.settings.width), point.y.rem_euclid(self.settings.height));
        if self.cells().contains(point) { Some(point) } else { self.wraps().then(wrapped) }
    }

    /// The steps from one cell to another on an empty grid.
    #[inline]
    pub(super) fn steps(&self, line: Vector, wraps: bool) -> usize {
        let axis = |length: i32, lap: i32| if wraps { length.abs().min(lap - length.abs()) } else { length.abs() };
        axis(line.x, self.settings.width).max(axis(line.y, self.settings.height)) as usize
    }
}
