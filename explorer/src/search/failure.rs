//! What a search gives out.

use crate::checks::Violation;
use crate::engine::State;
use crate::frames::Scene;
use crate::scenario::Scenario;

/// A scenario that broke an invariant, before it is confirmed or shrunk.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub scenario: Scenario,
    pub violation: Violation,
    /// Sums up who broke it and what was near. A new value may mean another bug.
    pub circumstances: u64,
    /// The ticks at which its run was resumed or loaded. A bad snapshot may be the real fault.
    pub restores: Vec<u32>,
    /// The edge that it broke on, counted in its own tree.
    pub edge: Option<usize>,
}

impl Failure {
    pub fn new(scenario: Scenario, violation: Violation) -> Self {
        Self { scenario, violation, circumstances: 0, restores: Vec::new(), edge: None }
    }
}

/// `scene` is that of the violation's tick.
pub(super) fn circumstances(violation: &Violation, scene: &Scene) -> u64 {
    violation.bodies.first().and_then(|&id| scene.track(id)).map_or(0, |track| {
        let company = u64::from(track.now.mobile_neighbours.min(2)) << 1 | u64::from(track.now.has_fixed_neighbour);
        let state = u64::from(track.was_forced()) << 1 | u64::from(track.now.state == State::Holding);
        (track.kind as u64) << 8 | company << 2 | state
    })
}
