//! Finds what makes an engine's state leak from one scenario to the next.

use anyhow::Result;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::checks::{Comparison, Invariant, Violation};
use crate::engine::Source;
use crate::scenario::Scenario;
use crate::search::{Focus, SearchSpace};
use crate::shrink::Example;

/// The cause of such a `determinism` failure.
const AFTER_OTHERS: &str = "after other scenarios";
/// How many random scenarios are tried as the one that leaks, and about how many events each has.
const MAX_SUSPECTS: usize = 32;
const SUSPECT_BYTES: usize = 64;
/// How often the scenario itself is repeated, for a leak that takes time to build up.
const MAX_REPEATS: usize = 256;

pub(super) struct LeakFinder<'a> {
    /// Each of its engines must be a new process.
    pub source: &'a Source,
    pub space: &'a SearchSpace,
    pub scenario: &'a Scenario,
}

impl LeakFinder<'_> {
    /// An example whose scenario gives other frames after its earlier ones than in a new process.
    pub fn find(&self) -> Result<Option<Example>> {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let random = std::iter::repeat_with(|| self.space.decode(Focus::All, &rng.random::<[u8; SUSPECT_BYTES]>()));
        let suspects: Vec<_> = [self.scenario.clone()].into_iter().chain(random.take(MAX_SUSPECTS)).collect();
        let repeats = vec![self.scenario.clone(); MAX_REPEATS];
        if let Some(last) = self.first_to_leak(&suspects)?
            && let Some(example) = self.attempt(&suspects[last..=last])?
        {
            return self.without_needless_events(example).map(Some);
        }
        // That search played the scenario once more after each suspect.
        self.first_to_leak(&repeats)?.map_or(Ok(None), |last| self.attempt(&repeats[..MAX_REPEATS.min(2 * last + 1)]))
    }

    /// Plays the scenario after each of `suspects` in turn, in one process, until it differs.
    fn first_to_leak(&self, suspects: &[Scenario]) -> Result<Option<usize>> {
        let mut runner = self.source.start()?;
        let first = Comparison::record(&mut runner, &self.space.config, &self.scenario.events, self.scenario.ticks)?;
        for (place, suspect) in suspects.iter().enumerate().filter(|_| first.violation.is_none()) {
            runner.play_unseen(suspect)?;
            if first.compare(&mut runner, Invariant::Determinism, None, &mut |_| {})?.is_some() {
                return Ok(Some(place));
            }
        }
        Ok(None)
    }

    fn attempt(&self, earlier: &[Scenario]) -> Result<Option<Example>> {
        let mut runner = self.source.start()?;
        let first = Comparison::record(&mut runner, &self.space.config, &self.scenario.events, self.scenario.ticks)?;
        for scenario in earlier {
            runner.play_unseen(scenario)?;
        }
        let violation = first.compare(&mut runner, Invariant::Determinism, None, &mut |_| {})?;
        Ok(violation.map(|violation| {
            let message = format!("{} The same process played other scenarios in between.", violation.message);
            let violation = Violation { cause: AFTER_OTHERS.into(), message, ..violation };
            Example { violation, scenario: self.scenario.clone(), earlier: earlier.into(), idle_events: 0 }
        }))
    }

    fn without_needless_events(&self, mut best: Example) -> Result<Example> {
        for place in (0..best.earlier[0].events.len()).rev() {
            if place < best.earlier[0].events.len() {
                best = self.attempt(&[best.earlier[0].without(place..place + 1)])?.unwrap_or(best);
            }
        }
        Ok(best)
    }
}
