//! Kinds of body, from rows in the format of the public unit tables.

use std::collections::BTreeMap;

use super::files::Files;
use super::row::{Row, rows};
use super::settings::{Settings, Units};
use crate::DataError;
use crate::grid::MAX_SEARCH_LENGTH;

// Each limit keeps the products that the figure enters inside their integer type.
const WIDEST: i32 = 5000;
const HEAVIEST: i32 = 10_000;
const FASTEST: i32 = 10_000;
const MAX_POINTS: i32 = 1_000_000_000;
const MAX_MS: i32 = 1_000_000_000;
const LARGEST_BROOD: i32 = 100;
const MAX_KINDS: usize = 10_000;

/// Names a [`Kind`] within one set of [`Rules`](super::Rules).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KindId(pub(super) u16);

impl KindId {
    /// Its place in [`Rules::kinds`](super::Rules::kinds).
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// Bodies touch only others of their own layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// Stopped by the river.
    Ground,
    /// Stopped by nothing but the bounds.
    Air,
    /// A jumper while it is over water.
    Jump,
}

/// The parameters that all bodies of a kind share.
#[derive(Clone, Debug)]
pub struct Kind {
    /// In snake case.
    pub name: String,
    /// Hit points when new.
    pub hp: i32,
    /// Of the disc that it collides as.
    pub radius: i32,
    /// Units per tick. 0 for a building or tower.
    pub speed: i32,
    /// Where it starts.
    pub layer: Layer,
    /// What it costs to play. `None` if it is not a card.
    pub elixir: Option<i32>,
    /// Towers stand from the start and cannot be spawned.
    pub is_tower: bool,
    pub(crate) mass: i32,
    pub(crate) jumps: bool,
    pub(crate) steady: bool,
    pub(crate) deploy_ticks: i32,
    /// 0 for no limit.
    pub(crate) life_ticks: i32,
    pub(crate) sight: i32,
    /// It keeps a target up to here.
    pub(crate) forget_distance: i32,
    pub(crate) range: i32,
    pub(crate) windup_ticks: i32,
    pub(crate) backswing_ticks: i32,
    pub(crate) hits_ground: bool,
    pub(crate) hits_air: bool,
    pub(crate) hits_only_buildings: bool,
    pub(crate) blow: Blow,
    pub(crate) death_blow: Blow,
    pub(crate) brood: Option<Brood>,
    pub(crate) brood_ticks: i32,
    pub(crate) death_brood: Option<Brood>,
}

/// What an attack does where it lands.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Blow {
    pub damage: i32,
    /// Units per tick. 0 lands at once.
    pub projectile_speed: i32,
    pub splash: i32,
    pub splashes_round_self: bool,
    pub knockback: i32,
    pub slow_percent: i32,
    pub slow_ticks: i32,
}

/// Bodies that another brings into being.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Brood {
    pub kind: KindId,
    pub count: i32,
    pub distance: i32,
}

impl Kind {
    /// Whether it is a building or a tower.
    #[inline]
    pub fn is_fixed(&self) -> bool {
        self.speed == 0
    }

    /// Why it cannot be a body, if it cannot.
    fn defect(&self) -> Option<&'static str> {
        let defects = [
            (self.name.is_empty(), "no name"),
            (self.radius == 0, "no radius"),
            (self.hp == 0, "no hit points"),
            (self.speed > self.radius, "a step longer than the radius"),
        ];
        defects.into_iter().find(|&(has, _)| has).map(|(_, why)| why)
    }
}

struct Tables<'a> {
    units: &'a Units,
    projectiles: Vec<Row<'a>>,
    buffs: Vec<Row<'a>>,
}

/// Every kind, and notes on the rows that were skipped.
pub(super) fn read_all(files: &Files, settings: &Settings) -> Result<(Vec<Kind>, Vec<String>), DataError> {
    let tables = Tables {
        units: &settings.units,
        projectiles: rows(&files.projectiles, &files.projectiles.content)?,
        buffs: rows(&files.buffs, &files.buffs.content)?,
    };
    let mut all = rows(&files.arena, &settings.tower_kinds)?;
    let towers = all.len();
    all.extend(rows(&files.characters, &files.characters.content)?);
    all.extend(rows(&files.buildings, &files.buildings.content)?);
    if let Some(row) = all.get(MAX_KINDS) {
        return Err(row.error("name", format!("there may be at most {MAX_KINDS} kinds")));
    }

    let (mut kinds, mut kept_rows) = (Vec::<Kind>::new(), Vec::new());
    let mut ids = BTreeMap::new();
    let mut skipped = BTreeMap::<_, Vec<_>>::new();
    for (number, row) in all.iter().enumerate() {
        let kind = tables.kind(row, number < towers)?;
        let twin = ids.get(&kind.name).map(|id: &KindId| &kinds[id.index()]);
        if twin.is_some_and(|twin| twin.is_tower == kind.is_tower) {
            return Err(row.error("name", "an earlier row has the same name"));
        }
        match kind.defect().or(twin.map(|_| "a tower's name")) {
            Some(why) if kind.is_tower => return Err(row.error("name", format!("it has {why}"))),
            Some(why) => skipped.entry(why).or_default().push(row.label()),
            None => {
                ids.insert(kind.name.clone(), KindId(kinds.len() as u16));
                kinds.push(kind);
                kept_rows.push(row);
            }
        }
    }
    for (kind, row) in kinds.iter_mut().zip(kept_rows).skip(towers) {
        let brood = |name: &str, count: &str, distance: &str| -> Result<_, DataError> {
            let (count, distance) = (row.figure(count, LARGEST_BROOD)?, row.figure(distance, MAX_SEARCH_LENGTH)?);
            let id = row.follow(name, &all)?.and_then(|child| ids.get(&child.name)).filter(|_| count > 0);
            Ok(id.map(|&kind| Brood { kind, count, distance }))
        };
        kind.brood = brood("spawn_character", "spawn_number", "spawn_radius")?.filter(|_| kind.brood_ticks > 0);
        kind.death_brood = brood("death_spawn_character", "death_spawn_count", "death_spawn_radius")?;
    }
    let notes = skipped.iter().map(|(why, names)| format!("skipped rows with {why}: {}", names.join(", ")));
    Ok((kinds, notes.collect()))
}

impl Tables<'_> {
    fn ticks(&self, row: &Row, field: &str) -> Result<i32, DataError> {
        Ok(self.units.ticks(row.figure(field, MAX_MS)?))
    }

    fn kind(&self, row: &Row, is_tower: bool) -> Result<Kind, DataError> {
        let table_speed = if is_tower { 0 } else { row.figure("speed", FASTEST)? };
        let flies = table_speed > 0 && row.figure("flying_height", i32::MAX)? > 0;
        let range = row.figure("range", MAX_SEARCH_LENGTH)?;
        let sight = Some(row.figure("sight_range", MAX_SEARCH_LENGTH)?).filter(|&sight| sight > 0);
        let sight = sight.unwrap_or(self.units.default_sight).max(range);
        let deploy_ms = row.optional("deploy_time", 0..=MAX_MS)?;
        let (windup_ticks, cycle_ticks) = (self.ticks(row, "load_time")?, self.ticks(row, "hit_speed")?);
        let blow = self.blow(row)?;
        let is_armed = table_speed > 0 || blow.damage > 0;
        Ok(Kind {
            name: row.name.clone(),
            hp: row.level("hitpoints_per_level", self.units.level_index, MAX_POINTS)?,
            radius: row.figure("collision_radius", WIDEST)?,
            speed: self.units.speed(table_speed).max(table_speed.min(1)),
            layer: if flies { Layer::Air } else { Layer::Ground },
            elixir: row.optional("elixir", 0..=1000)?.filter(|&cost| cost > 0),
            is_tower,
            mass: row.figure("mass", HEAVIEST)?.max(1),
            jumps: !flies && row.flag("jump_enabled")?,
            steady: row.flag("ignore_pushback")?,
            deploy_ticks: self.units.ticks(deploy_ms.unwrap_or(self.units.default_deploy_ms)),
            life_ticks: self.ticks(row, "life_time")?,
            sight,
            forget_distance: sight * self.units.forget_sight_percent / 100,
            range,
            windup_ticks,
            backswing_ticks: (cycle_ticks - windup_ticks).max(0),
            hits_ground: is_armed && row.flag("attacks_ground")?,
            hits_air: is_armed && row.flag("attacks_air")?,
            hits_only_buildings: row.flag("target_only_buildings")?,
            blow,
            death_blow: Blow {
                splash: row.figure("death_damage_radius", MAX_SEARCH_LENGTH)?,
                knockback: row.figure("death_push_back", MAX_SEARCH_LENGTH)?,
                ..Blow::default()
            },
            brood: None,
            brood_ticks: self.ticks(row, "spawn_pause_time")?,
            death_brood: None,
        })
    }

    fn blow(&self, row: &Row) -> Result<Blow, DataError> {
        let damage = |row: &Row| row.level("damage_per_level", self.units.level_index, MAX_POINTS);
        let mut blow = Blow {
            damage: damage(row)?,
            splash: row.figure("area_damage_radius", MAX_SEARCH_LENGTH)?,
            splashes_round_self: row.flag("self_as_aoe_center")?,
            ..Blow::default()
        };
        let Some(shot) = row.follow("projectile", &self.projectiles)? else { return Ok(blow) };
        blow.damage = blow.damage.max(damage(shot)?);
        blow.projectile_speed = shot.figure("speed", FASTEST)? * self.units.projectile_speed_percent / 100;
        blow.splash = blow.splash.max(shot.figure("radius", MAX_SEARCH_LENGTH)?);
        blow.knockback = shot.figure("pushback", MAX_SEARCH_LENGTH)?;
        if let Some(buff) = shot.follow("target_buff", &self.buffs)? {
            // A full stop is a stun, which is not modelled: a troop that walks must get somewhere.
            let change = buff.optional("speed_multiplier", -1000..=1000)?.unwrap_or(0);
            blow.slow_percent = if (-99..0).contains(&change) { -change } else { 0 };
            blow.slow_ticks = self.ticks(shot, "buff_time")?;
        }
        Ok(blow)
    }
}
