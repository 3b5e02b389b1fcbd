//! Makes the events that are left plain: round numbers, few kinds, short names.

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smol_str::format_smolstr;

use super::Shrinker;
use crate::scenario::{Action, Name, Point, Scenario, Verb};

fn point_of(action: &mut Action) -> Option<&mut Point> {
    if action.place_mut().is_some() { action.place_mut() } else { action.vector_mut() }
}

impl Shrinker<'_, '_> {
    fn changed(&self, mut change: impl FnMut(&mut Action)) -> Scenario {
        let mut candidate = self.best.scenario.clone();
        for event in &mut candidate.events {
            change(&mut event.action);
        }
        candidate
    }

    /// Rounds each coordinate, with all that equal it or its negative, so that symmetry is kept.
    pub(super) fn round_points(&mut self) -> Result<bool> {
        let size = self.space.world().bounds.size();
        let coarsest = (size.x.max(size.y).max(size.z) / 8.0).log10().floor() as i32;
        let grains =
            (-30..=coarsest).rev().map(|power| 10_f64.powi(power)).take_while(|&grain| grain > self.space.grain * 1.5);
        let axes: [fn(&mut Point) -> &mut f64; 3] = [|point| &mut point.x, |point| &mut point.y, |point| &mut point.z];
        let mut has_rounded = false;
        for grain in grains.take(4) {
            let all_at_once = self.changed(|action| {
                if let Some(point) = point_of(action) {
                    *point = point.snapped(grain);
                }
            });
            has_rounded |= self.attempt_plainer(all_at_once)?;
            for axis in axes {
                let mut sizes = Vec::new();
                self.changed(|action| sizes.extend(point_of(action).map(|point| axis(point).abs().to_bits())));
                for size in sizes.into_iter().unique().map(f64::from_bits) {
                    let candidate = self.changed(|action| {
                        if let Some(point) = point_of(action)
                            && axis(point).abs() == size
                        {
                            *axis(point) = *axis(&mut point.snapped(grain));
                        }
                    });
                    has_rounded |= self.attempt_plainer(candidate)?;
                }
            }
        }
        Ok(has_rounded)
    }

    /// Tries the world's first kind in place of each other one, so that an odd kind that stays matters.
    pub(super) fn plain_kinds(&mut self) -> Result<bool> {
        let (world, mut has_changed) = (self.space.world(), false);
        let mut used = Vec::new();
        self.changed(|action| {
            used.extend(if let Action::Spawn { kind, .. } = action { Some(kind.clone()) } else { None })
        });
        for old in used.into_iter().unique() {
            // A fixed body may matter only for the mobile ones that it spawns.
            for is_fixed in [false, world.kinds[&old].is_fixed()].into_iter().dedup() {
                let plain = world.kinds.iter().find(|(_, kind)| kind.spawn && kind.is_fixed() == is_fixed);
                let Some((plain, _)) = plain else { continue };
                has_changed |= self.attempt_plainer(self.changed(|action| match action {
                    Action::Spawn { kind, .. } if *kind == old => *kind = plain.clone(),
                    _ => {}
                }))?;
            }
        }
        Ok(has_changed)
    }

    /// Calls the spawned bodies a, b, c …
    pub(super) fn rename(&mut self) -> Result<()> {
        let initial_names = &self.space.initial_names;
        let letters = ('a'..='z')
            .map(|letter| format_smolstr!("{letter}"))
            .chain((27..).map(|number| format_smolstr!("n{number}")));
        let spawns = self.best.scenario.events.iter().filter(|event| event.action.verb() == Verb::Spawn);
        let player = self.space.player.as_ref().map(|player| &player.name);
        let old_names = spawns.filter_map(|event| event.action.body()).filter(|&name| Some(name) != player).cloned();
        let names: FxHashMap<Name, Name> =
            old_names.zip(letters.filter(|name| !initial_names.contains(name))).collect();
        let renamed = self.changed(|action| {
            if let Some(body) = action.body_mut()
                && let Some(name) = names.get(body)
            {
                *body = name.clone();
            }
        });
        self.attempt_by(renamed, self.best.scenario.ticks).map(drop)
    }
}
