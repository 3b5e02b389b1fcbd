//! Holds a scenario that a user wrote to the world that it is for.

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexSet;

use super::world::World;
use crate::capacity::{MAX_EVENTS, MAX_OUTSIDE, MAX_TICKS};
use crate::scenario::name::resolve;
use crate::scenario::number::Number;
use crate::scenario::{Action, Event, Name, Point, Scenario};

impl World {
    /// Checks a whole scenario, spells its names as the world does and sorts its events by tick.
    /// `initial_names` names the bodies of frame 0.
    pub(crate) fn admit(&self, scenario: &mut Scenario, initial_names: &[Name]) -> Result<()> {
        self.admit_events(scenario.ticks, &mut scenario.events)?;
        let mut names: IndexSet<Name> = initial_names.iter().cloned().collect();
        for (number, event) in scenario.events.iter().enumerate() {
            let (tick, last) = (event.tick, scenario.ticks);
            ensure!(tick < last, "events[{number}]: tick {tick} is too late, since the scenario ends at frame {last}");
            if let Action::Spawn { name: Some(name), .. } = &event.action {
                ensure!(names.insert(name.clone()), "events[{number}]: a second body is named `{name}`");
            }
        }
        for (number, event) in scenario.events.iter_mut().enumerate() {
            if let Some(body) = event.action.body_mut().filter(|body| !names.contains(&**body)) {
                let known = resolve("body", body, names.iter().map(Name::as_str));
                *body = known.with_context(|| format!("events[{number}]"))?.into();
            }
        }
        scenario.events.sort_by_key(|event| event.tick);
        Ok(())
    }

    /// Checks each event by itself, which is all that the protocol asks.
    pub(crate) fn admit_events(&self, ticks: u32, events: &mut [Event]) -> Result<()> {
        ensure!(ticks <= MAX_TICKS, "ticks: {ticks} is over the limit of {MAX_TICKS}");
        ensure!(events.len() <= MAX_EVENTS, "events: {} are over the limit of {MAX_EVENTS}", events.len());
        let mut numbered = events.iter_mut().enumerate();
        numbered.try_for_each(|(number, event)| self.admit_event(event).with_context(|| format!("events[{number}]")))
    }

    fn admit_event(&self, event: &mut Event) -> Result<()> {
        if !self.takes(event.action.verb()) {
            let verbs: Vec<_> = self.events.iter().map(|verb| verb.name()).collect();
            bail!("{} takes no `{}`, only: {}", self.name, event.action.verb().name(), verbs.join(", "));
        }
        let point = event.action.place().or(event.action.vector_mut().copied());
        if let Some(misfit) = point.and_then(|point| self.axes().misfit(point)) {
            bail!(misfit);
        }
        let farthest = MAX_OUTSIDE * self.bounds.size().length();
        if let Some(&mut place) = event.action.place_mut() {
            let is_near = place.is_finite() && self.bounds.nearest(place).distance(place) <= farthest;
            ensure!(is_near, "{place} is far outside the world, {} to {}", self.bounds.low, self.bounds.high);
        }
        match &mut event.action {
            Action::Spawn { kind, team, .. } => {
                *kind = resolve("kind", kind, self.kinds.keys().map(Name::as_str))?.into();
                ensure!(self.kinds[&*kind].spawn, "the kind `{kind}` cannot be spawned");
                ensure!(*team < self.teams, "there is no team {team}; the last is {}", self.teams - 1);
                let last = self.spawn_until.unwrap_or(u32::MAX);
                ensure!(event.tick <= last, "{} takes no spawn after tick {last}", self.name);
            }
            Action::Push { by, .. } => ensure!(by.length() <= farthest, "the push {by} is longer than the world"),
            Action::Steer { toward, .. } => ensure!(Point::length(*toward).is_finite(), "{toward} is no direction"),
            Action::Act { action, value, .. } => {
                *action = resolve("action", action, self.actions.keys().map(Name::as_str))?.into();
                let [least, most] = self.actions[&*action];
                let fits = (least..=most).contains(value);
                ensure!(fits, "`{action}` takes {} to {}, not {}", Number(least), Number(most), Number(*value));
            }
            Action::Remove { .. } | Action::Goto { .. } => {}
        }
        Ok(())
    }
}
