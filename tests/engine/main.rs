//! The engine, through its library.

mod arena;
mod crowds;
mod data;
mod determinism;
mod snake;
mod tanks;
mod walker;

use std::fs;

use jostle_engine::Point;
use jostle_engine::arena::{Arena, Body, BodyId, Rules, Team};
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn folder_with(name: &str, content: impl AsRef<[u8]>) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(name), content).unwrap();
    folder
}

fn new_arena() -> Arena {
    Arena::new(Rules::built_in())
}

fn spawn(arena: &mut Arena, kind: &str, team: usize, [x, y]: [i32; 2]) -> BodyId {
    let kind = arena.rules().kind_named(kind).unwrap();
    arena.spawn(kind, Team::BOTH[team], Point::new(x, y)).unwrap()
}

fn tower(arena: &Arena, name: &str) -> BodyId {
    arena.bodies().iter().find(|body| body.tower_name(arena.rules()).as_deref() == Some(name)).unwrap().id()
}

fn play(arena: &mut Arena, ticks: u32) {
    (0..ticks).for_each(|_| arena.step());
}

/// The body now and after each tick, for as long as it lives. The arena is left as it was.
fn life(arena: &Arena, id: BodyId, ticks: usize) -> Vec<Body> {
    let mut arena = arena.clone();
    let look_and_step = |_| {
        let body = arena.body(id).copied();
        arena.step();
        body
    };
    (0..=ticks).map_while(look_and_step).collect()
}

fn troops(arena: &Arena) -> Vec<Point> {
    arena.bodies().iter().filter(|body| !body.is_fixed()).map(Body::at).collect()
}

fn gaps(arena: &Arena) -> Vec<i32> {
    let places = troops(arena);
    places.iter().enumerate().flat_map(|(count, &a)| places[..count].iter().map(move |&b| distance(a, b))).collect()
}

fn distance(a: Point, b: Point) -> i32 {
    (i64::from(a.x - b.x).pow(2) + i64::from(a.y - b.y).pow(2)).isqrt() as i32
}
