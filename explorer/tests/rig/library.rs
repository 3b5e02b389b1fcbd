//! An engine in Rust is tested from a `#[test]`, with snapshots or without, and from any fuzzer's bytes.

use std::panic::{AssertUnwindSafe, catch_unwind};

use jostle::{
    Action, CancelToken, Catalog, Event, Explorer, Focus, Frame, FuzzTarget, Kind, Options, Point, Scenario,
    Simulation, Source, State, Status, Strategy, Verb, World,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;

/// It cannot be cloned. Unless it is careful, it puts a crate on top of another. The first crate rolls.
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
        let is_free = |at: &Point| !self.is_careful || self.crates.iter().all(|other| other.distance(*at) > 0.0002);
        let shelves = (1..30).flat_map(|x| (1..20).map(move |y| Point::new(x.into(), y.into()) * 0.0002));
        let place = [at].into_iter().chain(shelves).find(is_free);
        self.crates.extend(place);
        place.is_some()
    }

    fn step(&mut self) {
        if let [alone] = &mut self.crates[..] {
            alone.x *= 0.999;
        }
    }

    fn show(&self, frame: &mut Frame) {
        for (id, &at) in (0..).zip(&self.crates) {
            frame.body(id, "crate", at).state = Some(State::Forced);
        }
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
    assert!(serde_json::to_value(&desk.findings("reports")[0]).unwrap()["fuzz_input"].is_string());
}

#[test]
fn a_scenario_is_judged_whole_in_whatever_order_its_events_are_listed() {
    let (desk, mut options) = (Desk::new(), Options::default());
    options.faults.push("no-separation".into());
    let source = Catalog::built_in().open("arena", &options).unwrap();
    let mut target = FuzzTarget::new(source, Focus::All, desk.path("reports")).unwrap();
    let spawn = |tick, x| Event {
        tick,
        action: Action::Spawn { kind: "knight".into(), team: 0, at: [x, -5000].into(), name: None },
    };
    let scenario =
        Scenario { engine: "arena".into(), ticks: 40, events: vec![spawn(30, 0), spawn(0, 4000), spawn(0, 4000)] };
    assert!(target.allows(&spawn(0, 4000).action) && !target.allows(&spawn(0, 40_000).action));
    assert_eq!(target.judge(&scenario, false).unwrap()[0].invariant, "stacking");
}

#[test]
fn a_cancelled_search_is_no_pass() {
    let (desk, token) = (Desk::new(), CancelToken::default());
    token.cancel();
    let explorer = Explorer::new(Catalog::built_in().open("arena", &Options::default()).unwrap());
    let error = explorer.cancel_token(token).reports(desk.path("reports")).run().unwrap_err();
    assert!(error.to_string().contains("nothing was checked"), "{error}");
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
        let outcome = explorer.seed(1).edges(25_000).stop_at_first().reports(desk.path("reports")).run();
        outcome.is_ok_and(|outcome| !outcome.is_clean())
    };
    assert_eq!([Strategy::Rrt, Strategy::Random].map(finds), [true, false]);
}

/// A body moves only while it is alone, and not on the first tick. With the fault, an order on that tick crashes it.
#[derive(Clone, Default)]
struct Yard {
    has_fault: bool,
    has_stepped: bool,
    posts: Vec<(Option<jostle::Name>, Point, Option<Point>)>,
}

impl Simulation for Yard {
    fn world(&self) -> World {
        let mut world = World::new("yard", [0, 0, 20, 10], &[Verb::Spawn, Verb::Goto]);
        world.kinds.insert("post".into(), Kind::new(0.5, 0.1));
        world.spawn_clearance = 1.1;
        world.checks.insert("stuck".into(), jostle::Check::On(false));
        world
    }

    fn apply(&mut self, action: &Action) -> bool {
        match action.clone() {
            Action::Spawn { at, name, .. } => self.posts.push((name, at, None)),
            Action::Goto { body, to } => {
                assert!(!self.has_fault || self.has_stepped, "no route table yet");
                self.posts.iter_mut().filter(|post| post.0.as_ref() == Some(&body)).for_each(|post| post.2 = Some(to));
            }
            _ => return false,
        }
        true
    }

    fn step(&mut self) {
        if let ([(_, at, Some(goal))], true) = (&mut self.posts[..], self.has_stepped) {
            *at = *at + (*goal - *at).unit() * goal.distance(*at).min(0.1);
        }
        self.has_stepped = true;
    }

    fn show(&self, frame: &mut Frame) {
        for (id, (name, at, goal)) in (0..).zip(&self.posts) {
            let body = frame.body(id, "post", *at);
            (body.name, body.goal) = (name.clone(), *goal);
        }
    }
}

fn yard(desk: &Desk, has_fault: bool) -> Explorer {
    let source = Source::simulation(move || Yard { has_fault, ..Yard::default() });
    Explorer::new(source).seed(1).edges(3000).reports(desk.path("reports"))
}

#[test]
fn no_finding_comes_of_a_spawn_within_the_clearance() {
    let findings = yard(&Desk::new(), false).run().unwrap().findings;
    assert_eq!(findings.first().map(|(_, finding)| &finding.violation.message), None);
}

#[test]
fn a_crash_on_the_first_tick_is_drawn_and_passes_once_mended() {
    let desk = Desk::new();
    let findings = yard(&desk, true).stop_at_first().run().unwrap().findings;
    let (path, finding) = &findings[0];
    assert_eq!((&*finding.violation.invariant, finding.violation.tick), ("crash", 1));
    let picture = format!("reports/pages/{}.svg", path.file_stem().unwrap().display());
    assert!(desk.read(&picture).contains("just spawned here"));
    assert!(yard(&desk, false).replay().unwrap().is_empty());
    assert!(desk.findings("reports").iter().all(|finding| finding.status == Status::Fixed));
}
