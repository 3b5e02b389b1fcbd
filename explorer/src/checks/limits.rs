//! The numbers in the invariants, and how a world or a user changes them.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail, ensure};

use super::invariant::Invariant;
use crate::engine::{Check, Checks, World};
use crate::scenario::Name;
use crate::scenario::name::{nearest, resolve};

/// The heading of the limits that belong to no one invariant.
pub(crate) const ALL: &str = "all";

/// A name this similar to an invariant's is a slip, and not one of the engine's own.
const TYPO_SIMILARITY: f64 = 0.88;

/// The tick that the default limits of time are for.
const DEFAULT_TICK_SECONDS: f64 = 0.05;

pub(crate) struct Limit {
    pub invariant: &'static str,
    pub name: &'static str,
    /// Not a number where the world gives the default.
    pub default: f64,
    pub range: RangeInclusive<f64>,
    pub meaning: &'static str,
    pub field: fn(&mut Limits) -> &mut f64,
}

macro_rules! limits {
    ($($field:ident $invariant:literal $name:literal $default:expr, $range:expr, $meaning:literal;)*) => {
        #[derive(Clone, Debug)]
        pub(crate) struct Limits {
            $(pub $field: f64,)*
            is_off: [bool; Invariant::COUNT],
            disabled_custom: Vec<Name>,
        }

        pub(crate) const LIMITS: &[Limit] = &[$(Limit {
            invariant: $invariant,
            name: $name,
            default: $default,
            range: $range,
            meaning: $meaning,
            field: |limits| &mut limits.$field,
        }),*];

        impl Default for Limits {
            fn default() -> Self {
                Self { $($field: $default,)* is_off: [false; Invariant::COUNT], disabled_custom: Vec::new() }
            }
        }
    };
}

const ANY: RangeInclusive<f64> = 0.0..=f64::MAX;
const COUNT: RangeInclusive<f64> = 1.0..=1e9;
const SHARE: RangeInclusive<f64> = 0.0..=1.0;
const ANGLE: RangeInclusive<f64> = 0.0..=180.0;

limits! {
    stacking_share "stacking" "share" 0.1, SHARE, "closer than this share of the contact distance";
    stacking_ticks "stacking" "ticks" 10.0, COUNT, "for this long";
    overlap_share "overlap" "share" 0.8, SHARE, "closer than this share of the contact distance";
    overlap_ticks "overlap" "ticks" 60.0, COUNT, "for this long";
    overlap_through "overlap" "through" 0.3, SHARE, "or in at one side and out at the other, within this share";
    clip_depth "clip-through" "depth" 0.0, ANY, "deeper in a solid than this, in the world's units";
    clip_ticks "clip-through" "ticks" 0.0, ANY, "for more than this long";
    clip_way_round "clip-through" "way_round" 1.5, ANY, "or across one, where the way round is this many steps";
    clip_share "clip-through" "share" 0.75, SHARE, "or within this share of the contact distance of a fixed body";
    clip_sink "clip-through" "sink" 0.5, ANY, "or a shape is sunk deeper than this many radii";
    clip_sink_ticks "clip-through" "sink_ticks" 5.0, COUNT, "for this long";
    bounds_depth "bounds" "depth" 0.0, ANY, "further out than this, in the world's units";
    teleport_radii "teleport" "radii" 1.0, ANY, "a step longer than its speed plus this many radii";
    teleport_pushes "teleport" "pushes" 4.0, ANY, "plus this many times the length of a push that forces it";
    phantom_speeds "phantom-push" "speeds" 1.0, ANY, "a step longer than this many times its speed";
    phantom_drift "phantom-push" "drift" 0.0, ANY, "plus this, which a fixed or holding body may also move";
    zigzag_turns "zigzag" "turns" 4.0, COUNT, "this many alternating turns";
    zigzag_degrees "zigzag" "degrees" 30.0, ANGLE, "each sharper than this";
    zigzag_ticks "zigzag" "ticks" 40.0, COUNT, "within this long";
    zigzag_step "zigzag" "step" 0.25, ANY, "between steps longer than this share of its speed";
    jitter_reversals "jitter" "reversals" 10.0, COUNT, "this many reversals";
    jitter_degrees "jitter" "degrees" 120.0, ANGLE, "each sharper than this";
    jitter_ticks "jitter" "ticks" 20.0, COUNT, "within this long";
    jitter_step "jitter" "step" 0.05, ANY, "between steps longer than this share of its radius";
    stuck_radii "stuck" "radii" 1.0, ANY, "less progress than this many radii";
    stuck_ticks "stuck" "ticks" 200.0, COUNT, "for this long";
    stuck_chain "stuck" "chain" 1.2, ANY, "unless it queues behind another body, within this share of contact";
    stuck_open_radii "stuck" "open_radii" 4.0, ANY, "with no goal, open ground this many radii away counts as one";
    detour_radii "detour" "radii" 5.0, ANY, "an excess of more than this many radii";
    detour_share "detour" "share" 0.1, SHARE, "plus this share of the distance walked";
    haunting_steps "haunting" "steps" 8.0, COUNT, "this many steps along the rim of a fixed body that has gone";
    haunting_grace "haunting" "grace" 40.0, ANY, "more than this many ticks after it went";
    snag_share "snag" "share" 0.05, SHARE, "slower along its input than this share of its speed";
    snag_degrees "snag" "degrees" 60.0, ANGLE, "or further off its input than this";
    snag_ticks "snag" "ticks" 40.0, COUNT, "for this long";
    launch_jumps "launch" "jumps" 1.5, ANY, "higher than this many times its jump and step, plus a radius";
    trapped_share "trapped" "share" 0.1, SHARE, "a place with more than this share of the ground is no trap";
    determinism_tolerance "determinism" "tolerance" 0.0, ANY, "two runs differ by more than this, in the world's units";
    neighbour_share "all" "neighbours" 1.5, 1.0..=100.0, "bodies are neighbours within this share of contact, plus both speeds";
    steady_radii "all" "steady_radii" 1.0, ANY, "a goal is steady while it stays within this many radii";
    tolerance "all" "tolerance" f64::NAN, ANY, "rounding slack, in the world's units";
    avoidance "all" "avoidance" f64::NAN, ANY, "bodies are also neighbours within this distance";
    crowd_limit "all" "crowd_limit" f64::NAN, ANY, "in a crowd of more mobile bodies, crowding is not checked";
}

impl Limits {
    /// The user's limits override the world's, which override the defaults.
    pub fn new(world: &World, user: &Checks) -> Result<Self> {
        let mut limits = Self {
            tolerance: world.tolerance.unwrap_or(world.least_radius() / 100.0),
            avoidance: world.avoidance,
            crowd_limit: world.crowd_limit.map_or(f64::INFINITY, |limit| limit as f64),
            ..Self::default()
        };
        for limit in LIMITS.iter().filter(|limit| limit.name.ends_with("ticks") || limit.name == "grace") {
            let ticks = limit.default * DEFAULT_TICK_SECONDS / world.tick_seconds.unwrap_or(DEFAULT_TICK_SECONDS);
            *(limit.field)(&mut limits) = ticks.round().clamp(*limit.range.start(), *limit.range.end());
        }
        limits.is_off[Invariant::Detour as usize] = !world.pathfinding;
        // Enemies rightly react to each other on any layer.
        limits.is_off[Invariant::Bystander as usize] = world.teams > 1;
        // Many solvers depend on order by design.
        limits.is_off[Invariant::SpawnOrder as usize] = true;
        limits.change(&world.checks).context("world.checks")?;
        limits.change(user).context("limits")?;
        Ok(limits)
    }

    pub fn change(&mut self, checks: &Checks) -> Result<()> {
        let names = Invariant::ALL.map(Invariant::name).into_iter().chain([ALL]);
        for (typed, check) in checks {
            let is_off = *check == Check::On(false);
            let is_typo = nearest(typed, names.clone()).is_some_and(|(_, similarity)| similarity > TYPO_SIMILARITY);
            let name = match resolve("invariant", typed, names.clone()) {
                Ok(name) => name,
                Err(error) if is_typo || matches!(check, Check::Limits(_)) => return Err(error),
                Err(_) => {
                    self.disabled_custom.retain(|own| own != typed);
                    self.disabled_custom.extend(is_off.then(|| typed.clone()));
                    continue;
                }
            };
            match (Invariant::named(name), check) {
                (Some(invariant), _) => self.is_off[invariant as usize] = is_off,
                (None, Check::On(_)) => bail!("`{ALL}` takes limits, and cannot be switched"),
                (None, Check::Limits(_)) => {}
            }
            if let Check::Limits(values) = check {
                values.iter().try_for_each(|(limit, &value)| self.set(name, limit, value)).context(name)?;
            }
        }
        Ok(())
    }

    fn set(&mut self, invariant: &str, typed: &str, value: f64) -> Result<()> {
        let mut own = LIMITS.iter().filter(|limit| limit.invariant == invariant);
        let name = resolve("limit", typed, own.clone().map(|limit| limit.name))?;
        let limit = own.find(|limit| limit.name == name).context("a resolved name is a limit's")?;
        let (least, most) = limit.range.clone().into_inner();
        ensure!(value >= least, "`{name}` must be at least {least}, not {value}");
        ensure!(value <= most, "`{name}` must be at most {most}, not {value}");
        *(limit.field)(self) = value;
        Ok(())
    }

    #[inline]
    pub fn is_on(&self, invariant: Invariant) -> bool {
        !self.is_off[invariant as usize]
    }

    pub fn is_custom_on(&self, name: &str) -> bool {
        self.disabled_custom.iter().all(|off| off != name)
    }
}
