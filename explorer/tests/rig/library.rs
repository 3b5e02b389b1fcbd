//! An engine in Rust is tested from a `#[test]`, with snapshots or without, and from any fuzzer's bytes.

use std::panic::{AssertUnwindSafe, catch_unwind};

use jostle::{
    Action, Catalog, Explorer, Focus, Frame, FuzzTarget, Kind, Options, Point, Simulation, Source, Status, Strategy,
    Verb, World,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;

/// It cannot be cloned. Unless it is careful, it puts a crate on top of another.
struct Depot {
    is_careful: bool,
    crates: Vec<Point>,
}

impl Simulation for Depot {
    fn world(&self) -> World {
        let mut world = World::new("depot", [0.0, 0.0, 0.006, 0.004], &[Verb::Spawn]);
        world.kinds.insert("crate".into(), Kind::new(0.0001, 0.00001));
        world
    }

    fn apply(&mut self, action: &Action) -> bool {
        let Action::Spawn { at, .. } = *action else { return false };
        let fits = !self.is_careful || self.crates.iter().all(|other| other.distance(at) > 0.0002);
        self.crates.extend(fits.then_some(at));
        fits
    }

    fn step(&mut self) {}

    fn show(&self, frame: &mut Frame) {
        (0..).zip(&self.crates).for_each(|(id, &at)| _ = frame.body(id, "crate", at));
    }
}

#[test]
fn a_test_fails_then_passes_once_mended_then_fails_when_the_bug_comes_back() {
    let desk = Desk::new();
    let explorer = |is_careful| {
        Explorer::new(Source::simulation(move || Depot { is_careful, crates: Vec::new() }))
            .edges(100)
            .reports(desk.path("reports"))
    };
    let failure = catch_unwind(AssertUnwindSafe(|| explorer(false).test())).unwrap_err();
    assert!(failure.downcast_ref::<String>().unwrap().contains("new stacking, 2 events"));
    explorer(true).test();
    assert!(desk.findings("reports").iter().all(|finding| finding.status == Status::Fixed));
    assert!(!explorer(false).replay().unwrap().is_empty());
}

fn target(desk: &Desk, world: &str) -> FuzzTarget {
    FuzzTarget::new(Catalog::built_in().open(world, &Options::default()).unwrap(), Focus::All, desk.path("reports"))
        .unwrap()
}

#[test]
fn any_bytes_are_a_scenario_that_the_engine_takes() {
    let desk = Desk::new();
    for world in ["arena", "tanks", "snake"] {
        let (target, source) = (target(&desk, world), Catalog::built_in().open(world, &Options::default()).unwrap());
        let mut runner = TestRunner::new(Config {
            cases: 20,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        });
        let is_taken = |bytes: Vec<u8>| {
            let (mut request, mut answer) = (serde_json::to_value(target.scenario(&bytes)).unwrap(), Vec::new());
            request["from"] = request["ticks"].clone();
            source.serve(request.to_string().as_bytes(), &mut answer).unwrap();
            prop_assert_eq!(str::from_utf8(&answer).unwrap().lines().last(), Some(r#"{"end":true}"#));
            Ok(())
        };
        runner.run(&prop::collection::vec(any::<u8>(), 0..200), is_taken).unwrap();
    }
}

#[test]
fn a_finding_becomes_a_fuzz_input_and_a_raw_artifact_replays() {
    let desk = Desk::new();
    desk.jostle(&format!("{PLANTED} --reports first")).is(1, "");
    let mut sound = target(&desk, "arena");
    let input = sound.input(&desk.findings("first")[0].scenario);
    assert!(sound.judge(&sound.scenario(&input), true).unwrap().is_empty());
    desk.write("arena/crash-1", input).jostle("replay arena/crash-1 --fault no-separation").is(1, "stacking");
    assert!(desk.findings("reports")[0].fuzz_input.is_some());
}

/// Its own invariant breaks only if a body is put within a hair of one unmarked point.
#[derive(Clone)]
struct Needle(f64);

impl Simulation for Needle {
    fn world(&self) -> World {
        let mut world = World::new("needle", [0.0, 0.0, 100.0, 100.0], &[Verb::Spawn]);
        world.kinds.insert("straw".into(), Kind::new(1.0, 0.5));
        world
    }

    fn apply(&mut self, action: &Action) -> bool {
        let Action::Spawn { at, .. } = action else { return false };
        self.0 = self.0.min(at.distance(Point::new(37.31, 71.93)));
        true
    }

    fn step(&mut self) {}

    fn show(&self, frame: &mut Frame) {
        frame.margin("needle", self.0 - 0.03);
    }
}

#[test]
fn a_falling_margin_leads_the_search_to_what_chance_would_miss() {
    let finds = |strategy| {
        let (desk, explorer) = (Desk::new(), Explorer::new(Source::simulation(|| Needle(200.0))).strategy(strategy));
        !explorer.seed(1).edges(10_000).stop_at_first().reports(desk.path("reports")).run().unwrap().is_clean()
    };
    assert_eq!([Strategy::Rrt, Strategy::Random].map(finds), [true, false]);
}
