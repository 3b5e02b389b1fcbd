//! The order of the shrinker's passes.

use anyhow::Result;

use super::example::Example;
use super::reproducer::Reproducer;
use super::shrinker::{Filter, Shrinker};
use crate::engine::Interrupted;

/// A route that is longer gets only the passes that suit it, since each try of the others costs most of its length.
const SHORT_ROUTE_TICKS: u32 = 60;

/// Shrinks `failing` through scenarios whose failure `accepts`. If it is stopped, the best so far is the answer.
pub(crate) fn shrink(reproducer: &mut Reproducer, failing: Example, accepts: Filter) -> Result<Example> {
    let mut shrinker = Shrinker::new(reproducer, failing, accepts);
    match run_passes(&mut shrinker) {
        Err(error) if !error.is::<Interrupted>() => Err(error),
        _ => Ok(shrinker.best),
    }
}

fn run_passes(shrinker: &mut Shrinker) -> Result<()> {
    if shrinker.reproducer.is_route {
        // This first try only records the trail that later ones must keep to.
        shrinker.attempt(shrinker.best.scenario.clone(), &shrinker.best.violation.clone())?;
        shrinker.reproducer.follows_trail = true;
        shrinker.shorten_route()?;
        shrinker.delete_turns()?;
        if shrinker.best.scenario.ticks > SHORT_ROUTE_TICKS {
            return Ok(());
        }
    }
    shrinker.end_sooner()?;
    shrinker.restore_sooner()?;
    shrinker.delete_events()?;
    while shrinker.restart()? {
        shrinker.delete_events()?;
    }
    // Each of these can free an event that could not go before.
    while shrinker.pull_ticks()? | shrinker.end_sooner()? | shrinker.plain_kinds()? | shrinker.round_points()?
        && shrinker.delete_events()?
    {}
    shrinker.restore_sooner()?;
    shrinker.rename()
}
