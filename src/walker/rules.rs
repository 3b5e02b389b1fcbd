//! The parameters and the level that players walk by.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use super::Y;
use super::brush::{Brush, Cuboid, Rise};
use crate::data::{DataError, File, Folder, built_in, parameters, within};
use crate::fault::{Fault, Faults};

const MAX_PLAYERS: usize = 4;
const MAX_LIFTS: usize = 64;
/// Ten kilometres, so that sums of coordinates cannot overflow.
const MAX_COORDINATE: i32 = 10_000_000;

parameters! {
    Settings {
        half_width: 50..=5000,
        height: 100..=20_000,
        speed: 1..=2000,
        gravity: 1..=1000,
        jump_speed: 0..=5000,
        fall_speed: 1..=5000,
        step: 0..=2000,
        /// The steepest ramp that is climbed, as its height over its length.
        slope_percent: 0..=500,
        lift_speed: 1..=1000,
        lift_rest_ticks: 0..=10_000,
    } and {
        bounds: Cuboid,
        starts: Vec<[i32; 3]>,
        brushes: Vec<Piece>,
        lifts: Vec<LiftSettings>,
        regions: Vec<Region>,
    }
}

/// A brush as the level lists it. The names are those of planted faults.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Piece {
    pub r#box: Cuboid,
    pub rises: Option<Rise>,
    #[serde(default)]
    no_collider: bool,
    only_with: Option<String>,
    missing_with: Option<String>,
    no_collider_with: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LiftSettings {
    /// At its lowest.
    pub r#box: Cuboid,
    pub travel: i32,
}

/// A part of the level that means something to its designer. It changes nothing in play.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Region {
    /// What it is called.
    pub name: String,
    /// Where it is.
    pub r#box: Cuboid,
    /// `never`, `reached` or `fatal`.
    pub expect: String,
}

/// The level and the parameters that a [`Walker`](super::Walker) plays by.
#[derive(Debug)]
pub struct Rules {
    pub(super) settings: Settings,
    fingerprint: Option<String>,
}

fn is_on(name: Option<&String>, faults: Faults) -> bool {
    name.is_some_and(|name| Fault::ALL.iter().any(|&fault| fault.name() == name && faults.has(fault)))
}

impl Piece {
    pub(super) fn is_there(&self, faults: Faults) -> bool {
        !is_on(self.missing_with.as_ref(), faults)
            && (self.only_with.is_none() || is_on(self.only_with.as_ref(), faults))
    }

    pub(super) fn collides(&self, faults: Faults) -> bool {
        !self.no_collider && !is_on(self.no_collider_with.as_ref(), faults)
    }
}

impl Rules {
    /// The rules and the level that are built into the library.
    pub fn built_in() -> Arc<Self> {
        static RULES: LazyLock<Arc<Rules>> =
            LazyLock::new(|| Rules::read(Folder::new(None)).expect("the built-in data is valid"));
        RULES.clone()
    }

    /// Reads a folder with `walker.json`.
    pub fn load(path: &Path) -> Result<Arc<Self>, DataError> {
        Self::read(Folder::new(Some(path)))
    }

    fn read(mut folder: Folder) -> Result<Arc<Self>, DataError> {
        let file = folder.file(built_in!("walker.json"))?;
        let rules = Self { settings: file.decode()?, fingerprint: folder.fingerprint()? };
        rules.settings.check(&file, "")?;
        rules.check_boxes(&file)?;
        rules.check_starts(&file)?;
        Ok(Arc::new(rules))
    }

    fn check_boxes(&self, file: &File) -> Result<(), DataError> {
        let Settings { bounds, brushes, lifts, regions, step, lift_speed, jump_speed, fall_speed, .. } = &self.settings;
        let check = |place: &dyn Fn() -> String, extent: &Cuboid| {
            for &value in extent.low.iter().chain(&extent.high) {
                within(value.into(), -MAX_COORDINATE..=MAX_COORDINATE).map_err(|cause| file.error(place(), cause))?;
            }
            if (0..3).any(|axis| extent.length(axis) == 0) {
                Err(file.error(place(), "it has no volume"))
            } else {
                Ok(())
            }
        };
        check(&|| "bounds".into(), bounds)?;
        for (number, piece) in brushes.iter().enumerate() {
            check(&|| format!("brushes[{number}].box"), &piece.r#box)?;
        }
        for (number, lift) in lifts.iter().enumerate() {
            check(&|| format!("lifts[{number}].box"), &lift.r#box)?;
            within(lift.travel.into(), 1..=MAX_COORDINATE)
                .map_err(|cause| file.error(format!("lifts[{number}].travel"), cause))?;
        }
        for (number, region) in regions.iter().enumerate() {
            check(&|| format!("regions[{number}].box"), &region.r#box)?;
        }
        within(lifts.len() as i64, 0..=MAX_LIFTS as i32)
            .map_err(|cause| file.error("lifts", format!("their number, {cause}")))?;
        within((*lift_speed).into(), 1..=*step.max(&1))
            .map_err(|cause| file.error("lift_speed", format!("{cause}, which is `step`")))?;
        within((*jump_speed).into(), 0..=*fall_speed)
            .map_err(|cause| file.error("jump_speed", format!("{cause}, which is `fall_speed`")))?;
        Ok(())
    }

    fn check_starts(&self, file: &File) -> Result<(), DataError> {
        let Settings { starts, bounds, brushes, lifts, .. } = &self.settings;
        if !(1..=MAX_PLAYERS).contains(&starts.len()) {
            return Err(file.error("starts", format!("there must be 1 to {MAX_PLAYERS}")));
        }
        for (number, &feet) in starts.iter().enumerate() {
            if !(0..3).all(|axis| (bounds.low[axis]..=bounds.high[axis]).contains(&feet[axis])) {
                return Err(file.error(format!("starts[{number}]"), "it is outside the bounds"));
            }
            let fixed = brushes.iter().map(|piece| Brush { extent: piece.r#box, rise: piece.rises });
            let moving =
                lifts.iter().map(|lift| lift.r#box).chain(starts[..number].iter().map(|&other| self.shape_at(other)));
            if fixed.chain(moving.map(Brush::from)).any(|brush| brush.overlaps(&self.shape_at(feet))) {
                return Err(file.error(format!("starts[{number}]"), "a player there would be inside something"));
            }
        }
        Ok(())
    }

    /// The box of a player with these feet.
    #[inline]
    pub fn shape_at(&self, [x, y, z]: [i32; 3]) -> Cuboid {
        let Settings { half_width, height, .. } = self.settings;
        Cuboid { low: [x - half_width, y, z - half_width], high: [x + half_width, y + height, z + half_width] }
    }

    /// A player whose feet are this low is wholly out of the world.
    pub(super) fn lowest(&self) -> i32 {
        self.settings.bounds.low[Y] - 2 * self.settings.height
    }

    /// The box that the level is in.
    pub fn bounds(&self) -> Cuboid {
        self.settings.bounds
    }

    /// What the level's designer expects of its parts.
    pub fn regions(&self) -> &[Region] {
        &self.settings.regions
    }

    /// A player's speed across the ground, per tick.
    pub fn speed(&self) -> i32 {
        self.settings.speed
    }

    /// Its top speed up or down.
    pub fn fall_speed(&self) -> i32 {
        self.settings.fall_speed
    }

    /// How high it jumps.
    pub fn jump_height(&self) -> i32 {
        let Settings { jump_speed, gravity, .. } = self.settings;
        (1..=jump_speed / gravity).map(|tick| jump_speed - tick * gravity).sum()
    }

    /// The ledge that it walks up.
    pub fn step(&self) -> i32 {
        self.settings.step
    }

    /// The steepest ramp that it climbs, as a percentage of height over length.
    pub fn slope_percent(&self) -> i32 {
        self.settings.slope_percent
    }

    /// A lift's speed per tick.
    pub fn lift_speed(&self) -> i32 {
        self.settings.lift_speed
    }

    /// SHA-256 of the loaded file's content. `None` for the built-in rules.
    pub fn fingerprint(&self) -> Option<&str> {
        self.fingerprint.as_deref()
    }
}
