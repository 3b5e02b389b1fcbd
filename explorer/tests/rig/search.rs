//! The search gets to what chance seldom does, and spends its events where the engine takes them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use jostle::{Action, Check, Explorer, Frame, Kind, Name, Point, Simulation, Source, State, Strategy, Verb, World};

use super::*;

/// Walkers set out from a strip on the left, and go straight to their goals. It breaks once this many stand close on the right.
#[derive(Clone, Default)]
struct Plain {
    crowd: usize,
    has_snapshots: bool,
    /// Each with its place and its goal.
    walkers: Vec<(Option<Name>, Point, Point)>,
}

impl Simulation for Plain {
    fn world(&self) -> World {
        let mut world = World::new("plain", [0, 0, 100, 100], &[Verb::Spawn, Verb::Goto]);
        world.kinds.insert("walker".into(), Kind::new(1.0, 1.0));
        world.spawn_areas = serde_json::from_str("[[0, 0, 10, 100]]").unwrap();
        world.spawn_clearance = 2.0;
        world
    }

    fn apply(&mut self, action: &Action) -> bool {
        match action {
            Action::Spawn { at, name, .. } => self.walkers.push((name.clone(), *at, *at)),
            Action::Goto { body, to } => {
                self.walkers.iter_mut().filter(|own| own.0.as_ref() == Some(body)).for_each(|own| own.2 = *to);
            }
            _ => return false,
        }
        true
    }

    fn step(&mut self) {
        for (_, at, goal) in &mut self.walkers {
            *at = if at.distance(*goal) > 1.0 { *at + (*goal - *at).unit() } else { *goal };
        }
    }

    fn show(&self, frame: &mut Frame) {
        for (id, (name, at, _)) in (0..).zip(&self.walkers) {
            let body = frame.body(id, "walker", *at);
            (body.name, body.state) = (name.clone(), Some(State::Ghost));
        }
        let far = self.walkers.iter().map(|own| own.1).filter(|at| at.x > 80.0);
        let is_crowded = |at: Point| far.clone().filter(|other| other.distance(at) < 4.0).count() >= self.crowd;
        frame.margin("crush", if far.clone().any(is_crowded) { -1.0 } else { 1.0 });
    }

    fn snapshot(&self) -> Option<Self> {
        self.has_snapshots.then(|| self.clone())
    }
}

#[test]
fn a_crowd_is_brought_together_far_from_where_it_can_be_spawned() {
    let crushes = |strategy, seed| {
        let (desk, source) =
            (Desk::new(), Source::simulation(|| Plain { crowd: 8, has_snapshots: true, ..Plain::default() }));
        let explorer = Explorer::new(source).strategy(strategy).seed(seed).edges(1000).stop_at_first();
        let findings = explorer.reports(desk.path("reports")).run().unwrap().findings;
        findings.iter().any(|(_, finding)| finding.violation.invariant == "crush")
    };
    assert!((1..=3).all(|seed| crushes(Strategy::Rrt, seed)));
    assert!(!crushes(Strategy::Random, 1));
}

#[test]
fn an_engine_with_no_snapshots_plays_more_new_ticks_than_replayed_ones() {
    let (desk, source) = (Desk::new(), Source::simulation(|| Plain { crowd: usize::MAX, ..Plain::default() }));
    Explorer::new(source).seed(1).edges(1000).reports(desk.path("reports")).run().unwrap();
    let [new, played] =
        ["ticks", "played_ticks"].map(|key| desk.records("reports")[0]["worlds"][0][key].as_u64().unwrap());
    assert!(played < 2 * new, "{played} {new}");
}

/// Walkers go straight to their goals, but one that sets out from a corner of the pillar, for a goal behind it, goes the other way.
#[derive(Clone, Default)]
struct Square {
    /// Each with its place, its goal and the sign of its steps.
    walkers: Vec<(Option<Name>, Point, Point, f64)>,
}

impl Simulation for Square {
    fn world(&self) -> World {
        let mut world = World::new("square", [0, 0, 100, 100], &[Verb::Spawn, Verb::Goto]);
        world.kinds.insert("walker".into(), Kind::new(1.0, 0.1));
        world.solids = serde_json::from_str(r#"[{"rect": [49, 49, 51, 51]}]"#).unwrap();
        let others = ["bounds", "stacking", "overlap", "clip-through", "stuck", "jitter", "zigzag", "phantom-push"];
        world.checks = others.map(|name| (name.into(), Check::On(false))).into();
        world
    }

    fn apply(&mut self, action: &Action) -> bool {
        match action {
            Action::Spawn { at, name, .. } => self.walkers.push((name.clone(), *at, *at, 1.0)),
            Action::Goto { body, to } => {
                for (_, at, goal, sign) in self.walkers.iter_mut().filter(|own| own.0.as_ref() == Some(body)) {
                    let is_misled = at.distance(Point::new(52.0, 52.0)) < 2.0 && to.x < 30.0 && to.y < 30.0;
                    (*goal, *sign) = (*to, if is_misled { -1.0 } else { 1.0 });
                }
            }
            _ => return false,
        }
        true
    }

    fn step(&mut self) {
        for (_, at, goal, sign) in &mut self.walkers {
            *at = if at.distance(*goal) > 0.1 { *at + (*goal - *at).unit() * (0.1 * *sign) } else { *goal };
        }
    }

    fn show(&self, frame: &mut Frame) {
        for (id, (name, at, goal, _)) in (0..).zip(&self.walkers) {
            let body = frame.body(id, "walker", *at);
            (body.name, body.goal) = (name.clone(), Some(*goal).filter(|goal| goal != at));
        }
    }

    fn snapshot(&self) -> Option<Self> {
        Some(self.clone())
    }
}

#[test]
fn a_wrong_turn_at_one_corner_is_found_in_few_edges() {
    for seed in 1..=3 {
        let desk = Desk::new();
        let explorer = Explorer::new(Source::simulation(Square::default)).seed(seed).edges(2000).stop_at_first();
        let findings = explorer.reports(desk.path("reports")).run().unwrap().findings;
        assert!(findings.iter().any(|(_, finding)| finding.violation.invariant == "detour"), "{seed}");
    }
}

/// It takes crates and barrels, and refuses to push a barrel. It counts the pushes of each that it is sent.
#[derive(Clone, Default)]
struct Cellar {
    /// It refuses to push a crate too, unless that is at the very edge.
    is_stiff: bool,
    barrels: Vec<Name>,
    bodies: Vec<(Option<Name>, Name, Point)>,
    pushes: Arc<[AtomicU32; 2]>,
}

impl Simulation for Cellar {
    fn world(&self) -> World {
        let mut world = World::new("cellar", [0, 0, 100, 100], &[Verb::Spawn, Verb::Push]);
        world.kinds.extend(["crate", "barrel"].map(|kind| (kind.into(), Kind::new(1.0, 1.0))));
        world
    }

    fn apply(&mut self, action: &Action) -> bool {
        if let Action::Spawn { kind, at, name, .. } = action {
            self.barrels.extend(name.clone().filter(|_| kind == "barrel"));
            self.bodies.push((name.clone(), kind.clone(), *at));
        }
        let Action::Push { body, .. } = action else { return true };
        let is_barrel = self.barrels.contains(body);
        self.pushes[usize::from(is_barrel)].fetch_add(1, Relaxed);
        let is_at_edge = self.bodies.iter().any(|(name, _, at)| name.as_ref() == Some(body) && at.y == 0.0);
        !is_barrel && (!self.is_stiff || is_at_edge)
    }

    fn step(&mut self) {
        for (_, _, at) in &mut self.bodies {
            at.x *= 0.999;
        }
    }

    fn show(&self, frame: &mut Frame) {
        for (id, (name, kind, at)) in (0..).zip(&self.bodies) {
            let body = frame.body(id, kind.clone(), *at);
            (body.name, body.state) = (name.clone(), Some(State::Ghost));
        }
    }

    fn snapshot(&self) -> Option<Self> {
        Some(self.clone())
    }
}

/// The pushes of crates and of barrels that a search sends.
fn pushes(is_stiff: bool) -> [u32; 2] {
    let (desk, cellar) = (Desk::new(), Cellar { is_stiff, ..Cellar::default() });
    let pushes = cellar.pushes.clone();
    let explorer = Explorer::new(Source::simulation(move || cellar.clone())).seed(1).edges(3000).jobs(1);
    explorer.reports(desk.path("reports")).run().unwrap();
    pushes.each_ref().map(|count| count.load(Relaxed))
}

#[test]
fn a_search_learns_not_to_send_what_is_refused() {
    let [taken, refused] = pushes(false);
    assert!(refused > 0 && taken > 4 * refused, "{taken} {refused}");
}

#[test]
fn a_verb_that_is_seldom_taken_is_still_sent() {
    let ([seldom_taken, _], [always_taken, _]) = (pushes(true), pushes(false));
    assert!(2 * seldom_taken > always_taken, "{seldom_taken} {always_taken}");
}
