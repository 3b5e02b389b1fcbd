//! Limits under which traces that the user calls good pass.

use anyhow::{Result, bail};

use super::{Invariant, LIMITS, Limits, Violation};
use crate::engine::{Check, Checks};
use crate::frames::Trace;

/// Each rung loosens a limit by this factor. The proposal is one rung past what is needed.
const RUNG: f64 = 1.2;
const RUNGS: i32 = 40;

/// For each invariant, the limits that may be loosened, the least harmful first.
const KNOBS: [(Invariant, &[&str]); 11] = [
    (Invariant::Stacking, &["ticks", "share"]),
    (Invariant::Overlap, &["ticks", "share"]),
    (Invariant::ClipThrough, &["depth", "share", "way_round"]),
    (Invariant::Bounds, &["depth"]),
    (Invariant::Teleport, &["radii"]),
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
        let knobs = KNOBS.iter().filter(|knobs| violation.is(knobs.0)).flat_map(|knobs| knobs.1);
        let looser =
            knobs.map(|knob| proposer.loosen(checks, violation, knob)).find_map(Result::transpose).transpose()?;
        match looser {
            Some(looser) => *checks = looser,
            None => _ = checks.insert(violation.invariant.clone(), Check::On(false)),
        }
    }
}

impl Proposer<'_> {
    /// `None` if this limit alone cannot make the trace pass.
    fn loosen(&self, checks: &Checks, violation: &Violation, knob: &str) -> Result<Option<Checks>> {
        let (world, invariant) = ((self.open)()?.world, &violation.invariant);
        let Some(limit) = LIMITS.iter().find(|limit| limit.invariant == invariant && limit.name == knob) else {
            return Ok(None);
        };
        let now = *(limit.field)(&mut Limits::new(&world, checks)?);
        let value = |rung: i32| match knob {
            "share" => now / RUNG.powi(rung),
            _ if *limit.range.start() >= 1.0 => (now * RUNG.powi(rung)).ceil(),
            _ => RUNG.powi(rung) * if now > 0.0 { now } else { world.least_radius() / 100.0 },
        };
        let with = |rung| -> Result<_> {
            let (mut checks, value) = (checks.clone(), format!("{:.2e}", value(rung)).parse()?);
            match checks.get_mut(invariant) {
                Some(Check::Limits(values)) => _ = values.insert(knob.into(), value),
                _ => _ = checks.insert(invariant.clone(), Check::Limits([(knob.into(), value)].into())),
            }
            Ok(checks)
        };
        let passes = |rung| -> Result<_> {
            Ok(!(self.open)()?.judge(&with(rung)?)?.violations.iter().any(|seen| seen.is_like(violation)))
        };
        let is_sensible = |&rung: &i32| {
            (knob != "ticks" || value(rung) <= self.longest_ticks) && (knob != "share" || value(rung) >= 0.02)
        };
        let (mut fails_at, mut passes_at) = (0, (1..=RUNGS).take_while(is_sensible).last().unwrap_or(0));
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
