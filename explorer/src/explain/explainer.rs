//! Works out an explanation: what follows from a failure, and how exact, where, with which kinds and when it happens.

use anyhow::Result;
use itertools::Itertools;

use super::explanation::{ALL_LAYERS, Explanation, METHOD, Needs, needs_of};
use super::place::Place;
use super::variation::{Outcome, Variations};
use crate::checks::{Invariant, Site, Violation};
use crate::engine::{Interrupted, Kind};
use crate::math::Vec2;
use crate::scenario::{Action, Name, Scenario, Verb};
use crate::search::SearchSpace;
use crate::shrink::{Example, Reproducer};

/// How many times its events are moved against each other.
const SHAKES: u32 = 4;
const MAX_KINDS_VARIED: usize = 2;
const MAX_KINDS_TRIED: usize = 24;
/// It is played on for this long after the slowest check could have broken.
const PLAY_ON_TICKS: u32 = 30;
const SHORT_DELAY_TICKS: u32 = 4;

/// Varies an example that has been shrunk. If the reproducer is stopped, the explanation is narrower than it might be.
pub(crate) fn explain(reproducer: &mut Reproducer, example: &Example) -> Result<Explanation> {
    let (space, worst_margin) = (reproducer.space, example.violation.margin);
    let mut explanation = explain_without_runs(space, example);
    if explanation.is_current() {
        return Ok(explanation);
    }
    let mut variations = Variations { reproducer, space, example, radius: explanation.place.slack, worst_margin };
    match variations.fill_in(&mut explanation) {
        Ok(()) => explanation.method = METHOD,
        Err(error) if error.is::<Interrupted>() => {}
        Err(error) => return Err(error),
    }
    explanation.add_symptom(&example.violation, variations.worst_margin);
    explanation.sentence = explanation.describe();
    Ok(explanation)
}

/// All that the example itself shows. A leak between scenarios has no more to it than that, and nor has a failure in a level.
pub(crate) fn explain_without_runs(space: &SearchSpace, example: &Example) -> Explanation {
    let (world, violation, is_leak) = (space.world(), &example.violation, !example.earlier.is_empty());
    let site = violation.site.as_ref().filter(|_| !is_leak);
    let radius = site.and_then(|site| world.kinds.get(&site.kind)).map_or(space.radius, |kind| kind.radius);
    let pinned = site.and_then(|site| Place::pinned(space, example, site, radius));
    let mut explanation = Explanation {
        method: if is_leak || pinned.is_some() { METHOD } else { 0 },
        kinds: site.iter().filter(|_| pinned.is_none()).map(|site| site.kind.clone()).collect(),
        place: pinned.unwrap_or_else(|| Place::around(site, world.bounds, radius)),
        needs: if is_leak { Needs::new() } else { needs_of(&example.scenario, violation, world) },
        ..Explanation::default()
    };
    explanation.add_symptom(violation, violation.margin);
    explanation.sentence = explanation.describe();
    explanation
}

impl Explanation {
    /// Variations say nothing about a failure that comes and goes, so it has only its symptom.
    pub(crate) fn of_flaky(violation: &Violation) -> Self {
        let place = Place { anywhere: true, ..Place::default() };
        let mut explanation = Self { place, flaky: true, method: METHOD, ..Self::default() };
        explanation.add_symptom(violation, violation.margin);
        explanation.symptoms.insert(Invariant::Determinism.name().into(), -1.0);
        explanation.sentence = explanation.describe();
        explanation
    }
}

/// A crash or hang has no frame, so its site is where the last event's body was a tick before, or was being put.
pub(crate) fn locate_crash(reproducer: &mut Reproducer, scenario: &Scenario) -> Result<Option<Site>> {
    let (config, mut before) = (&reproducer.space.config, scenario.clone());
    let spawn = scenario.events.iter().rev().take_while(|event| event.tick + 1 == scenario.ticks).find_map(|event| {
        let Action::Spawn { kind, at, .. } = &event.action else { return None };
        Some(config.site(config.world().kinds.get_index_of(kind)?, *at))
    });
    if spawn.is_some() {
        return Ok(spawn);
    }
    before.end_at(scenario.ticks.saturating_sub(1));
    let run = reproducer.play(&before, &|_| false)?;
    Ok(run
        .checker
        .scene
        .last_acted_on()
        .filter(|_| !run.has_crashed)
        .map(|track| config.site(track.kind, track.point(&config.world_index))))
}

impl Variations<'_, '_> {
    fn fill_in(&mut self, explanation: &mut Explanation) -> Result<()> {
        let (mut valid, mut failing) = (vec![self.example.scenario.clone()], 0);
        for shake in 0..SHAKES {
            let scenario = self.shaken(shake);
            let outcome = self.play(scenario.clone())?;
            failing += usize::from(outcome.fails());
            valid.extend(outcome.is_valid().then_some(scenario));
        }
        explanation.exact = 2 * failing < valid.len() - 1;
        for scenario in valid {
            self.add_consequences(scenario, explanation)?;
        }
        if let Some(site) = &self.example.violation.site {
            explanation.place = self.locate(site, explanation.exact)?;
            self.add_kinds(&site.kind, explanation)?;
        }
        self.add_timing(explanation)
    }

    /// Each point goes half a radius its own way, and each vector turns a little.
    fn shaken(&self, shake: u32) -> Scenario {
        let bounds = self.space.bounds;
        self.changed(|number, action| {
            let way = Vec2::heading(0.1 + f64::from(shake) / f64::from(SHAKES) + 0.382 * number as f64);
            let turn = |by: Vec2| by + by.left() * (0.1 * way.x);
            self.transform(action, |at| bounds.nearest(at + way * (self.radius / 2.0)), turn);
        })
    }

    /// Plays on, and adds what breaks on the same bodies as a result.
    fn add_consequences(&mut self, mut scenario: Scenario, explanation: &mut Explanation) -> Result<()> {
        let wanted = &self.example.violation;
        if wanted.across_runs().is_some() || !wanted.has_exact_tick() || self.reproducer.is_spent() {
            return Ok(());
        }
        scenario.ticks += self.space.config.longest_wait().min(self.space.horizon_ticks) + PLAY_ON_TICKS;
        let root = wanted.follows.as_ref().unwrap_or(&wanted.invariant);
        let is_on_its_bodies = |seen: &Violation| {
            wanted.bodies.is_empty()
                || seen.bodies.is_empty()
                || seen.bodies.iter().any(|body| wanted.bodies.contains(body))
        };
        for seen in self.reproducer.play(&scenario, &|_| false)?.results.violations {
            if seen.follows.as_ref() == Some(root) || wanted.follows.is_some() && seen.invariant == *root {
                explanation.add_symptom(&seen, seen.margin);
            } else if seen.has_exact_tick() && seen.symptom() != wanted.symptom() && is_on_its_bodies(&seen) {
                explanation.add_alternative(&seen);
            }
        }
        Ok(())
    }

    /// Tries each other kind in place of the one at fault, and then in place of any other that takes part.
    fn add_kinds(&mut self, own: &Name, explanation: &mut Explanation) -> Result<()> {
        let kinds = &self.space.world().kinds;
        let spawned = self.example.scenario.events.iter().filter_map(|event| match &event.action {
            Action::Spawn { kind, .. } => Some(kind),
            _ => None,
        });
        // With no body at fault, the kind is a guess.
        if !spawned.clone().contains(own)
            || self.example.violation.bodies.is_empty() && self.example.violation.has_exact_tick()
        {
            explanation.kinds.clear();
            return Ok(());
        }
        let is_peer = |name: &&Name| kinds[*name].is_fixed() == kinds[own].is_fixed();
        for kind in [own].into_iter().chain(spawned.filter(is_peer)).unique().take(MAX_KINDS_VARIED) {
            self.replace_kind(kind, explanation)?;
        }
        if explanation.layers.len() == kinds.values().map(|kind| &kind.layer).unique().count() {
            explanation.layers = [ALL_LAYERS].into();
        }
        Ok(())
    }

    fn replace_kind(&mut self, own: &Name, explanation: &mut Explanation) -> Result<()> {
        let kinds = &self.space.world().kinds;
        let peers = kinds.iter().filter(|(_, kind)| kind.is_fixed() == kinds[own].is_fixed());
        explanation.kinds.insert(own.clone());
        let others: Vec<_> =
            peers.clone().filter(|(name, kind)| kind.spawn && !explanation.kinds.contains(*name)).collect();
        let mut passing = Vec::new();
        for &(name, other) in others.iter().step_by(others.len().div_ceil(MAX_KINDS_TRIED).max(1)) {
            let scenario = self.changed(|_, action| match action {
                Action::Spawn { kind, .. } if kind == own => *kind = name.clone(),
                _ => {}
            });
            match self.play(scenario)? {
                Outcome::Fails(_) => _ = explanation.kinds.insert(name.clone()),
                Outcome::Passes => passing.push(other),
                Outcome::Invalid => {}
            }
        }
        // Another size or speed changes the positions, so such a kind may pass for that reason alone.
        let has_same_motion = |kind: &Kind| (kind.radius, kind.speed) == (kinds[own].radius, kinds[own].speed);
        for (layer, members) in peers.into_group_map_by(|(_, kind)| &kind.layer) {
            let failing = members.iter().filter(|(name, _)| explanation.kinds.contains(*name)).count();
            let passed = passing.iter().filter(|kind| kind.layer == *layer);
            let (passed, passed_alike) = (passed.clone().count(), passed.filter(|kind| has_same_motion(kind)).count());
            if failing > 0 && (passed == 0 || explanation.exact && passed_alike == 0 || failing >= passed.max(3)) {
                explanation.kinds.extend(members.into_iter().map(|(name, _)| name.clone()));
                explanation.layers.insert(layer.clone());
            }
        }
        Ok(())
    }

    /// Delays all the events, a little and then until after the failure.
    fn add_timing(&mut self, explanation: &mut Explanation) -> Result<()> {
        let (scenario, tick) = (&self.example.scenario, self.example.violation.tick);
        if !self.example.violation.has_exact_tick() || self.example.violation.restore.is_some() {
            return Ok(());
        }
        let last_spawn =
            scenario.events.iter().rfind(|event| event.action.verb() == Verb::Spawn).map(|event| event.tick);
        let mut delayed = |delay: u32| -> Result<Outcome> {
            let mut scenario = scenario.clone();
            scenario.ticks += delay;
            for event in &mut scenario.events {
                event.tick += delay;
            }
            let is_late =
                last_spawn.zip(self.space.world().spawn_until).is_some_and(|(last, until)| last + delay > until);
            if is_late { Ok(Outcome::Invalid) } else { self.play(scenario) }
        };
        // The shrinker has already tried to start it sooner.
        let starts_late = scenario.events.first().is_some_and(|event| event.tick > SHORT_DELAY_TICKS);
        if starts_late || matches!(delayed(SHORT_DELAY_TICKS)?, Outcome::Fails(seen) if seen.tick == tick) {
            explanation.from_tick = tick;
        }
        // Two delays, since an engine may do some of its work only on every few ticks.
        if matches!([delayed(2 * tick + 60)?, delayed(2 * tick + 61)?], [Outcome::Passes, Outcome::Passes])
            && !explanation.exact
        {
            explanation.until_tick = Some(tick);
        }
        Ok(())
    }
}
