//! The proptest that a competent user would write: a list of events, with points that are often
//! round, the same as the last or near it, offsets that often run along an axis, and ticks that are often the same.

use std::time::{Duration, Instant};

use anyhow::Result;
use jostle::{Action, Event, FuzzTarget, Point, Rect, Scenario, Verb, World};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

#[derive(Clone, Debug)]
enum Place {
    At(Point),
    FromTheLast(Point),
}

/// The delay, the verb, a kind or a body, a team or a value, a place and a vector.
type Step = (u32, Verb, Index, Index, Place, Point);

fn steps(world: &World) -> impl Strategy<Value = (Vec<Step>, u32)> + use<> {
    let (bounds, radius) = (world.bounds, world.kinds.values().map(|kind| kind.radius).fold(f64::MAX, f64::min));
    let anywhere = (bounds.low.x..=bounds.high.x, bounds.low.y..=bounds.high.y);
    let round = move |value: f64| (value / radius).trunc() * radius;
    let within = |reach: f64| {
        let part = prop_oneof![3 => -reach..reach, 1 => Just(0.0)];
        (part.clone(), part).prop_map(|(x, y)| Point::new(x, y))
    };
    let place = prop_oneof![
        3 => anywhere.clone().prop_map(|(x, y)| Place::At(Point::new(x, y))),
        1 => anywhere.prop_map(move |(x, y)| Place::At(Point::new(round(x), round(y)))),
        1 => Just(Place::FromTheLast(Point::ZERO)),
        2 => within(6.0 * radius).prop_map(Place::FromTheLast),
    ];
    let step = (
        prop_oneof![2 => Just(0_u32), 1 => 1..10_u32, 1 => 10..100_u32],
        prop_oneof![1 => Just(Verb::Spawn), 2 => select(world.events.clone())],
        any::<Index>(),
        any::<Index>(),
        place,
        within(12.0 * radius),
    );
    (prop::collection::vec(step, 1..24), 1..600_u32)
}

fn scenario(target: &FuzzTarget, (steps, rest): (Vec<Step>, u32)) -> Scenario {
    let (world, standing) = target.world();
    let kinds: Vec<_> = world.kinds.iter().filter(|(_, kind)| kind.spawn).map(|(name, _)| name).collect();
    let (mut bodies, mut events, mut tick, mut last) = (standing.to_vec(), Vec::new(), 0, world.bounds.low);
    let mut spawned: Vec<Point> = Vec::new();
    let Rect { low, high } = world.bounds;
    let inside = |at: Point| Point::new(at.x.clamp(low.x, high.x), at.y.clamp(low.y, high.y));
    for (delay, verb, subject, choice, place, vector) in steps {
        tick += delay;
        let at = inside(match place {
            Place::At(at) => at,
            Place::FromTheLast(offset) => last + offset,
        });
        let action = match (verb, bodies.get(subject.index(bodies.len().max(1))).cloned()) {
            (Verb::Goto, Some(body)) => Action::Goto { body, to: at },
            (Verb::Remove, Some(body)) => Action::Remove { body },
            (Verb::Push, Some(body)) => Action::Push { body, by: vector },
            (Verb::Steer, Some(body)) => Action::Steer { body, toward: vector },
            (Verb::Act, Some(body)) => {
                let (action, [least, most]) = world.actions.first().expect("a world that takes `act` has one");
                Action::Act {
                    body,
                    action: action.clone(),
                    value: least + choice.index((most - least) as usize + 1) as f64,
                }
            }
            _ if spawned.iter().any(|&other| (at - other).length() < world.spawn_clearance) => continue,
            _ => {
                let (kind, team) = ((*subject.get(&kinds)).clone(), choice.index(world.teams as usize) as u32);
                Action::Spawn { kind, team, at, name: Some(format!("b{}", bodies.len()).into()) }
            }
        };
        if !target.allows(&action) {
            continue;
        }
        events.push(Event { tick, action: action.clone() });
        if let Action::Spawn { name: Some(body), .. } = action {
            last = at;
            spawned.push(at);
            bodies.push(body.clone());
            let order = Event { tick, action: Action::Goto { body, to: inside(at + vector) } };
            events.extend(world.events.contains(&Verb::Goto).then_some(order));
        }
    }
    Scenario { engine: world.name.clone(), ticks: tick + rest, events }
}

/// The seconds to the first failing case. One case in eight is also held to the checks across runs.
pub fn search(mut target: FuzzTarget, seed: u64, cap: Duration) -> Result<Option<f64>> {
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() });
    let (strategy, start) = (steps(target.world().0), Instant::now());
    for case in (0..).take_while(|_| start.elapsed() < cap) {
        let drawn = scenario(&target, strategy.new_tree(&mut runner).expect("nothing is filtered").current());
        if !target.judge(&drawn, case % 8 == 0)?.is_empty() {
            return Ok(Some(start.elapsed().as_secs_f64()));
        }
    }
    Ok(None)
}
