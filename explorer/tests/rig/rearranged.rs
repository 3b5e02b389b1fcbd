//! Faults that only one check can see: a swerve round a ghost, a pull by order of spawning, a gap in a fence, and
//! bodies that do not stop each other.

use jostle::{
    Action, Check, Expectation, Explorer, Frame, Kind, Name, Point, Region, Simulation, Source, SpawnArea, State, Verb,
    World,
};

use super::*;

const SPEED: f64 = 0.25;
const FENCE_X: f64 = 16.0;

#[derive(Clone)]
struct Animal {
    name: Option<Name>,
    kind: Name,
    at: Point,
    goal: Option<Point>,
}

#[derive(Clone)]
struct Field {
    fault: &'static str,
    animals: Vec<Animal>,
}

impl Field {
    fn step_of(&self, own: &Animal) -> Point {
        let mut step = own.goal.map_or(Point::ZERO, |goal| (goal - own.at).unit() * SPEED.min(goal.distance(own.at)));
        let is_near = |other: &&Animal| other.kind != own.kind && other.at.distance(own.at) < 1.5;
        if self.fault == "swerves" && self.animals.iter().any(|other| is_near(&other)) {
            step = step * 0.9 + Point::new(-step.y, step.x) * 0.3;
        }
        let has_gap = self.fault == "gap" && (4.0..5.0).contains(&own.at.y);
        if own.at.x + step.x > FENCE_X && !has_gap && own.at.x <= FENCE_X { Point::new(0.0, step.y) } else { step }
    }
}

impl Simulation for Field {
    fn world(&self) -> World {
        let mut world = World::new("field", [0, 0, 20, 10], &[Verb::Spawn, Verb::Goto]);
        world.kinds = ["sheep", "ghost"].map(|name| (name.into(), Kind::new(0.5, SPEED))).into();
        world.regions.insert("garden".into(), Region::new([FENCE_X + 0.5, 0.0, 20.0, 10.0], Expectation::Never));
        world.spawn_areas = vec![SpawnArea::from([0, 0, 15, 10])];
        world.spawn_clearance = 1.2;
        world.pathfinding = false;
        // The fence is no solid, and sheep stop for nothing.
        let off = ["stuck", "stacking", "zigzag", "jitter", "bounds"].map(|name| (name.into(), Check::On(false)));
        world.checks = off.into_iter().chain([("spawn-order".into(), Check::On(true))]).collect();
        let passing = Check::Limits([("ticks".into(), 1e9)].into());
        world.checks.insert("overlap".into(), if self.fault == "passes" { passing } else { Check::On(false) });
        world
    }

    fn apply(&mut self, action: &Action) -> bool {
        match action.clone() {
            Action::Spawn { kind, at, name, .. } => self.animals.push(Animal { name, kind, at, goal: None }),
            Action::Goto { body, to } => {
                match self.animals.iter_mut().find(|animal| animal.name.as_ref() == Some(&body)) {
                    Some(animal) => animal.goal = Some(to),
                    None => return false,
                }
            }
            _ => return false,
        }
        true
    }

    fn step(&mut self) {
        let steps: Vec<_> = self.animals.iter().map(|animal| self.step_of(animal)).collect();
        for (index, (animal, step)) in self.animals.iter_mut().zip(steps).enumerate() {
            animal.at = animal.at + step * if self.fault == "favours" && index > 0 { 0.8 } else { 1.0 };
        }
    }

    fn show(&self, frame: &mut Frame) {
        for (id, animal) in (0..).zip(&self.animals) {
            let body = frame.body(id, animal.kind.clone(), animal.at);
            body.name = animal.name.clone();
            body.goal = animal.goal;
            body.state = (animal.kind == "ghost").then_some(State::Ghost);
        }
    }

    fn snapshot(&self) -> Option<Self> {
        Some(self.clone())
    }
}

#[test]
fn each_fault_is_found_by_its_own_check_alone() {
    for (fault, invariant) in [
        ("none", None),
        ("swerves", Some("bystander")),
        ("favours", Some("spawn-order")),
        ("gap", Some("trespass")),
        ("passes", Some("overlap")),
    ] {
        let (desk, source) = (Desk::new(), Source::simulation(move || Field { fault, animals: Vec::new() }));
        let explorer = Explorer::new(source).seed(1).edges(1500).reports(desk.path("reports"));
        let findings = explorer.run().unwrap().findings;
        let is_it = |(_, finding): &(PathBuf, Finding)| {
            Some(&*finding.violation.invariant) == invariant
                && finding.scenario.events.len() <= 4
                && finding.status == jostle::Status::New
        };
        assert!(
            findings.iter().all(is_it) && findings.is_empty() == invariant.is_none(),
            "{fault}: {:?}",
            findings
                .iter()
                .map(|(_, finding)| (&finding.violation.message, finding.status, finding.scenario.events.len()))
                .collect::<Vec<_>>()
        );
        assert_eq!(explorer.replay().unwrap_or_default().len(), findings.len(), "{fault}");
    }
}
