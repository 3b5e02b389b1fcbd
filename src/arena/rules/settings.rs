//! `arena.json`: everything that is not a table of units.

use serde::Deserialize;
use serde_json::Value;

use crate::data::{DataError, File, parameters};
use crate::geometry::Point;

/// Keeps the cross product of any two lines in the arena inside 64 bits, with room to spare.
const MAX_HALF_SIDE: i32 = 1_000_000;
const MAX_TICKS: i32 = 100_000_000;

parameters! {
    Settings {
        half_width: 1000..=MAX_HALF_SIDE,
        half_height: 1000..=MAX_HALF_SIDE,
        river_half_width: 1..=MAX_HALF_SIDE,
    } and {
        bridges: Vec<BridgeSetting>,
        /// Team 0's. Team 1 gets their mirror image.
        towers: Vec<Tower>,
        tower_kinds: Value,
        units: Units,
        clock: Clock,
        tuning: Tuning,
    }
}

parameters! {
    BridgeSetting {
        x: -1_000_000..=MAX_HALF_SIDE,
        width: 100..=2 * MAX_HALF_SIDE,
    }
}

parameters! {
    /// How the tables' parameters become the engine's.
    Units {
        tick_ms: 1..=1000,
        level_index: 0..=100,
        default_sight: 1..=30_000,
        /// Well above 100, so that a target at the edge of sight is not dropped and taken again.
        forget_sight_percent: 100..=1000,
        default_deploy_ms: 0..=60_000,
        projectile_speed_percent: 1..=1000,
    } and {
        /// A table speed and its units per tick, rising. Other speeds are interpolated.
        speeds: Vec<[u16; 2]>,
    }
}

parameters! {
    Clock {
        overtime_tick: 1..=MAX_TICKS,
        last_tick: 1..=MAX_TICKS,
        first_elixir: 0..=1000,
        most_elixir: 1..=1000,
        elixir_ticks: 1..=100_000,
        double_elixir_tick: 0..=MAX_TICKS,
        triple_elixir_tick: 0..=MAX_TICKS,
    }
}

parameters! {
    Tuning {
        /// Lets a short-ranged troop strike what it touches.
        reach_past_contact: 10..=1000,
        /// How often a troop looks for a building or tower that has come to be nearer than its target.
        review_ticks: 1..=1000,
        /// Of the contact distance. Bodies further apart do not affect each other.
        steer_range_percent: 110..=150,
        /// How often a troop takes a new course. It needs several ticks to turn to one anyway.
        steer_ticks: 1..=10,
        steer_forward_percent: 0..=100,
        steer_percent: 0..=100,
        /// How hard a troop turns to pass one that opposes it. 100 is 45°.
        pass_percent: 0..=200,
        /// How far a walker can turn in a tick, as a tangent. 25 is an about-turn in 13 ticks.
        turn_percent: 1..=100,
        /// The most overlap that still looks like touching. A crowd does not press harder, and a cornered troop escapes more.
        bearable_overlap_percent: 1..=20,
        contact_passes: 1..=64,
        /// A troop that gains less than this part of its speed along its route is held up.
        fair_pace_percent: 1..=90,
        /// How long it is held up before it has right of way. Steering gets that long to find a way round.
        patience_ticks: 1..=1000,
        /// How long it keeps back once it has met a troop that goes first, so that it does not dart in and out.
        yield_ticks: 1..=1000,
        /// The longest that a cornered troop runs before contact gets another try.
        escape_ticks: 1..=1000,
        knockback_ticks: 1..=50,
        longest_knockback_ticks: 1..=50,
        /// How long a troop ignores enemies after one proved out of its reach.
        give_up_ticks: 1..=1000,
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tower {
    pub name: String,
    pub kind: String,
    at: [i32; 2],
    #[serde(default)]
    pub king: bool,
}

impl Tower {
    pub fn at(&self) -> Point {
        Point::new(self.at[0], self.at[1])
    }
}

impl Settings {
    pub(super) fn read(file: &File) -> Result<Self, DataError> {
        let settings: Self = file.decode()?;
        settings.check(file, "")?;
        settings.units.check(file, "units.")?;
        settings.clock.check(file, "clock.")?;
        settings.tuning.check(file, "tuning.")?;
        for (number, bridge) in settings.bridges.iter().enumerate() {
            bridge.check(file, &format!("bridges[{number}]."))?;
        }
        let speeds = &settings.units.speeds;
        if speeds.first().is_none_or(|first| first[0] == 0) || !speeds.is_sorted_by(|a, b| a[0] < b[0]) {
            return Err(file.error("units.speeds", "it needs table speeds that rise from above 0"));
        }
        if settings.towers.iter().filter(|tower| tower.king).count() != 1 {
            return Err(file.error("towers", "exactly one tower must have `\"king\": true`"));
        }
        Ok(settings)
    }
}

impl Units {
    pub fn ticks(&self, ms: i32) -> i32 {
        (ms + self.tick_ms - 1) / self.tick_ms
    }

    /// Units per tick for a table speed. Past the last known speed it grows in proportion.
    pub fn speed(&self, table_speed: i32) -> i32 {
        let mut slower = [0, 0];
        for faster in self.speeds.iter().map(|pair| pair.map(i32::from)) {
            if table_speed <= faster[0] {
                return slower[1] + (table_speed - slower[0]) * (faster[1] - slower[1]) / (faster[0] - slower[0]);
            }
            slower = faster;
        }
        table_speed * slower[1] / slower[0]
    }
}
