//! Groups shrunk failures, so that one bug is a few findings and two bugs are not one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checks::Violation;
use crate::engine::World;
use crate::scenario::{Action, Name, Scenario};

/// A scenario and how it fails.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Example {
    /// What broke.
    #[serde(flatten)]
    pub violation: Violation,
    /// It replays with no generator and no seed.
    pub scenario: Scenario,
}

/// What the examples of one finding have in common.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Group {
    pub invariant: Name,
    pub cause: Name,
    /// The most telling thing that the failure cannot do without.
    pub needs: Name,
}

impl Example {
    /// Cuts the scenario off where it fails.
    pub(crate) fn new(mut scenario: Scenario, violation: Violation) -> Self {
        if violation.has_exact_tick() {
            scenario.end_at(violation.tick);
        }
        Self { violation, scenario }
    }

    /// Orders examples from the smallest, with no ties between different ones.
    pub(crate) fn size(&self) -> (usize, u32, usize, String) {
        let text = serde_json::to_string(self).unwrap_or_default();
        (self.scenario.events.len(), self.scenario.ticks, text.len(), text)
    }
}

impl Group {
    /// For an example from which no event can go, so that whatever it holds is needed.
    pub fn of(example: &Example, world: &World) -> Self {
        let (mut layers, mut fixed, mut pushes, mut acts) = (Vec::new(), 0, 0, None);
        for event in &example.scenario.events {
            match &event.action {
                Action::Spawn { kind, .. } if world.kinds.get(kind).is_some_and(|kind| kind.is_fixed()) => fixed += 1,
                Action::Spawn { kind, .. } => layers.extend(world.kinds.get(kind).map(|kind| &kind.layer)),
                Action::Push { .. } => pushes += 1,
                Action::Act { action, .. } => acts = acts.max(Some(action)),
                Action::Remove { .. } | Action::Goto { .. } | Action::Steer { .. } => {}
            }
        }
        // Shrinking has tried the first kind in place of each other one, so another layer matters.
        let plain = world.kinds.values().find(|kind| kind.spawn && !kind.is_fixed()).map(|kind| &kind.layer);
        let other_layer = layers.iter().all(|&layer| Some(layer) != plain).then(|| layers.iter().min()).flatten();
        let other_layer = other_layer.map(|layer| format!("the layer {layer}"));
        let needs = match (acts, &other_layer) {
            (Some(action), _) => action,
            _ if fixed > 0 => "a fixed body",
            _ if pushes > 0 => "a push",
            (_, Some(layer)) => layer,
            _ if layers.len() > 1 => "several bodies",
            _ => "",
        };
        let Violation { invariant, cause, .. } = example.violation.clone();
        Self { invariant, cause, needs: needs.into() }
    }
}
