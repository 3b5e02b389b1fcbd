//! The second scenarios of `bystander` and `spawn-order`. Each changes something that should not matter.

use itertools::{Itertools, iproduct};
use rustc_hash::FxHashSet;

use super::config::CheckConfig;
use super::difference::{Row, name_key};
use crate::engine::State;
use crate::scenario::{Action, Event, Verb};

/// A bystander's new place is the best of this many points along each axis.
const GRID: u32 = 9;
const MAX_AVOIDED_POINTS: usize = 128;

/// With the spawns of each tick in the opposite order. `None` if no tick has two.
pub(super) fn with_spawns_swapped(events: &[Event]) -> Option<Vec<Event>> {
    let mut swapped = Vec::new();
    for events in events.chunk_by(|a, b| a.tick == b.tick) {
        // An event that comes between two spawns may matter to the second, unless it is only an order.
        let is_spawn = |event: &&Event| event.action.verb() == Verb::Spawn;
        let is_order = |event: &&Event| event.action.verb().is_order();
        let (first, rest) =
            events.split_at(events.iter().take_while(|event| is_spawn(event) || is_order(event)).count());
        let may_swap = first.iter().filter(is_spawn).count() > 1;
        match may_swap {
            true => swapped
                .extend(first.iter().rev().filter(is_spawn).chain(first.iter().filter(is_order)).chain(rest).cloned()),
            false => swapped.extend_from_slice(events),
        }
    }
    (swapped != events).then_some(swapped)
}

/// With the bodies that nobody else can meet spawned far off, and the keys of their names. `rows` are those of every
/// frame of the first run. `None` if there are no such bodies, or nobody else.
pub(super) fn with_bystanders_moved(
    config: &CheckConfig,
    events: &[Event],
    rows: &[Row],
) -> Option<(Vec<Event>, Vec<u64>)> {
    let spawns = events.iter().filter(|event| event.action.verb() == Verb::Spawn);
    let spawned: Vec<_> = spawns.filter_map(|event| event.action.body()).map(|name| name_key(Some(name))).collect();
    let presences: FxHashSet<_> = rows.iter().map(|row| (row.name, row.layer, row.state == State::Ghost)).collect();
    let layers_of = |name: u64| presences.iter().filter(move |own| own.0 == name && !own.2).map(|own| own.1);
    let is_present = |name: &u64| presences.iter().any(|own| own.0 == *name);
    // Those that are only ever ghosts, or else all on the layer of one spawn.
    let ghosts: Vec<_> =
        spawned.iter().copied().filter(is_present).filter(|&name| layers_of(name).next().is_none()).collect();
    let on_layer =
        |layer| presences.iter().filter(|own| own.1 == layer && !own.2).map(|own| own.0).sorted().collect::<Vec<_>>();
    let is_apart = |group: &Vec<u64>| {
        group.iter().all(|name| spawned.contains(name) && layers_of(*name).count() <= 1)
            && !group.is_empty()
            && rows.iter().any(|row| row.speed > 0.0 && row.name != 0 && !group.contains(&row.name))
    };
    let layers = spawned.iter().rev().filter_map(|&name| layers_of(name).min()).dedup();
    // Where every body is a ghost, the last stands for the rest.
    let last_ghost = Vec::from_iter(ghosts.last().copied());
    let (world_index, mut moved) = (&config.world_index, events.to_vec());
    let group = [ghosts, last_ghost].into_iter().chain(layers.map(on_layer)).find(is_apart);
    let upstairs =
        spawned.last().and_then(|&name| Some((name, own_storey(config, name, rows)?))).filter(|_| group.is_none());
    let group = group.or(upstairs.map(|(name, _)| vec![name]))?;
    // From its new place, its orders might take it to the others' storey.
    moved.retain(|event| {
        upstairs.is_none_or(|(name, _)| event.action.verb() == Verb::Spawn || name_key(event.action.body()) != name)
    });
    // Not by the frames, so that the place is the same however soon the scenario is ended.
    let others = events.iter().filter(|event| !group.contains(&name_key(event.action.body())));
    let mut taken: Vec<_> = others.filter_map(|event| event.action.place()).take(MAX_AVOIDED_POINTS).collect();
    taken.extend(
        events
            .iter()
            .filter(|event| event.action.verb() == Verb::Spawn)
            .filter_map(|event| event.action.place())
            .take(MAX_AVOIDED_POINTS),
    );
    for event in &mut moved {
        if let Action::Spawn { kind, team, at, name } = &mut event.action
            && group.contains(&name_key(name.as_ref()))
        {
            let (world, kind) = (config.world(), config.world().kinds.get_index_of(kind)?);
            let areas = world.spawn_areas_of(*team).chain(world.spawn_areas.is_empty().then_some(world.bounds));
            let (axes, height) = (world_index.axes, world_index.feet_at(kind, *at).z);
            let grid = iproduct!(areas.collect_vec(), 0..GRID, 0..GRID).map(|(area, x, y)| {
                let [x, y] = [x, y].map(|step| (f64::from(step) + 0.5) / f64::from(GRID));
                world_index.place(kind, axes.plan_of(area).across(x, y), height).snapped(world.finest_step())
            });
            let grid = grid.filter(|&point| {
                upstairs.is_none_or(|(_, [low, high])| (low..=high).contains(&world_index.feet_at(kind, point).z))
            });
            let distance = |point| {
                taken
                    .iter()
                    .map(|&other| world.between(axes.plan(point), axes.plan(other)).length())
                    .fold(f64::MAX, f64::min)
            };
            let allowed = grid.filter(|&point| world_index.allows_spawn(kind, *team, point));
            *at = allowed.map(|point| (point, distance(point))).max_by(|a, b| a.1.total_cmp(&b.1))?.0;
            taken.push(*at);
        }
    }
    Some((moved, group))
}

/// The least and greatest height at which the feet of the body `name` stay clear of all the others, if it always was.
fn own_storey(config: &CheckConfig, name: u64, rows: &[Row]) -> Option<[f64; 2]> {
    let world_index = &config.world_index;
    let span = |is_own: bool| {
        let rows = rows
            .iter()
            .filter(|row| (row.name == name) == is_own && row.speed > 0.0 && row.kind < world_index.kinds.len());
        rows.map(|row| world_index.feet_at(row.kind, row.at).z).minmax().into_option()
    };
    let tallest =
        world_index.kinds.iter().filter(|kind| kind.speed > 0.0).map(|kind| kind.profile.height).fold(0.0, f64::max);
    let ((own_low, own_high), (low, high)) = world_index.axes.has_height().then(|| span(true).zip(span(false)))??;
    let storeys = [[f64::MIN, low - 1.1 * tallest], [high + 1.1 * tallest, f64::MAX]];
    storeys.into_iter().find(|&[bottom, top]| bottom <= own_low && own_high <= top)
}
