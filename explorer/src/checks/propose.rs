//! Limits under which traces that the user calls good pass.

use anyhow::{Result, bail};

use super::{Invariant, LIMITS, Limits, Violation};
use crate::engine::{Check, Checks};
use crate::frames::Trace;

/// Each step loosens a limit by this factor. The proposal is one step past what is needed.
const STEP: f64 = 1.2;
const STEPS: i32 = 40;

/// For each invariant, the limits that may be loosened, the least harmful first.
const ADJUSTABLE: [(Invariant, &[&str]); 13] = [
    (Invariant::Launch, &["jumps"]),
    (Invariant::Snag, &["ticks"]),
    (Invariant::Stacking, &["ticks", "share"]),
    (Invariant::Overlap, &["ticks", "through", "share"]),
    (Invariant::ClipThrough, &["sink", "depth", "share", "way_round"]),
    (Invariant::Bounds, &["depth"]),
    (Invariant::Teleport, &["pushes", "radii"]),
    (Invariant::PhantomPush, &["drift"]),
    (Invariant::Zigzag, &["turns"]),
    (Invariant::Jitter, &["reversals"]),
    (Invariant::Stuck, &["ticks"]),
    (Invariant::Detour, &["radii"]),
    (Invariant::Haunting, &["grace"]),
];

struct Proposer<'a> {
    open: &'a dyn Fn() -> Result<Trace>,
    /// The longest time that the trace can speak for.
    longest_ticks: f64,
}

/// Loosens `checks` until the trace passes. An invariant that no limit helps is switched off.
pub(crate) fn propose(open: &dyn Fn() -> Result<Trace>, checks: &mut Checks) -> Result<()> {
    loop {
        let judgement = open()?.judge(checks)?;
        let Some(violation) = judgement.violations.first() else { return Ok(()) };
        if violation.is(Invariant::Crash) {
            bail!("{}: it is no good trace. {}", open()?.name, violation.message);
        }
        let proposer = Proposer { open, longest_ticks: judgement.frames as f64 / 2.0 };
        let adjustable =
            ADJUSTABLE.iter().filter(|adjustable| violation.is(adjustable.0)).flat_map(|adjustable| adjustable.1);
        let looser = adjustable
            .map(|limit_name| proposer.loosen(checks, violation, limit_name))
            .find_map(Result::transpose)
            .transpose()?;
        match looser {
            Some(looser) => *checks = looser,
            None => _ = checks.insert(violation.invariant.clone(), Check::On(false)),
        }
    }
}

impl Proposer<'_> {
    /// `None` if this limit alone cannot make the trace pass.
    fn loosen(&self, checks: &Checks, violation: &Violation, limit_name: &str) -> Result<Option<Checks>> {
        let (world, invariant) = ((self.open)()?.world, &violation.invariant);
        let Some(limit) = LIMITS.iter().find(|limit| limit.invariant == invariant && limit.name == limit_name) else {
            return Ok(None);
        };
        let now = *(limit.field)(&mut Limits::new(&world, checks)?);
        let value = |step: i32| match limit_name {
            "share" | "through" => now / STEP.powi(step),
            _ if *limit.range.start() >= 1.0 => (now * STEP.powi(step)).ceil(),
            _ => STEP.powi(step) * if now > 0.0 { now } else { world.least_radius() / 100.0 },
        };
        let with = |step| -> Result<_> {
            let (mut checks, value) = (checks.clone(), format!("{:.2e}", value(step)).parse()?);
            match checks.get_mut(invariant) {
                Some(Check::Limits(values)) => _ = values.insert(limit_name.into(), value),
                _ => _ = checks.insert(invariant.clone(), Check::Limits([(limit_name.into(), value)].into())),
            }
            Ok(checks)
        };
        let passes = |step| -> Result<_> {
            Ok(!(self.open)()?.judge(&with(step)?)?.violations.iter().any(|seen| seen.has_same_cause(violation)))
        };
        let is_sensible = |&step: &i32| {
            (limit_name != "ticks" || value(step) <= self.longest_ticks)
                && (!matches!(limit_name, "share" | "through") || value(step) >= 0.02)
        };
        let (mut fails_at, mut passes_at) = (0, (1..=STEPS).take_while(is_sensible).last().unwrap_or(0));
        if passes_at == 0 || !passes(passes_at)? {
            return Ok(None);
        }
        while passes_at - fails_at > 1 {
            let middle = fails_at.midpoint(passes_at);
            *if passes(middle)? { &mut passes_at } else { &mut fails_at } = middle;
        }
        with(passes_at + 1).map(Some)
    }
}
