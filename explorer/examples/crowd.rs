//! A crowd that walks straight to its goals and never steps aside, under test from Rust.
//!
//! `cargo run --release --example crowd -- explore --for 5s`

use jostle::{Action, Frame, Kind, Name, Point, Simulation, Source, Verb, World};

const SPEED: f64 = 0.1;

#[derive(Clone, Default)]
struct Crowd {
    walkers: Vec<Walker>,
}

#[derive(Clone)]
struct Walker {
    name: Option<Name>,
    at: Point,
    goal: Option<Point>,
}

impl Simulation for Crowd {
    fn world(&self) -> World {
        let mut world = World::new("crowd", [0, 0, 20, 10], &[Verb::Spawn, Verb::Goto]);
        world.kinds.insert("walker".into(), Kind::new(0.5, SPEED));
        world
    }

    fn apply(&mut self, action: &Action) -> bool {
        match action {
            Action::Spawn { at, name, .. } => self.walkers.push(Walker { name: name.clone(), at: *at, goal: None }),
            Action::Goto { body, to } => {
                match self.walkers.iter_mut().find(|walker| walker.name.as_ref() == Some(body)) {
                    Some(walker) => walker.goal = Some(*to),
                    None => return false,
                }
            }
            _ => return false,
        }
        true
    }

    fn step(&mut self) {
        for walker in &mut self.walkers {
            walker.goal = walker.goal.filter(|&goal| goal.distance(walker.at) > SPEED);
            walker.at = walker.goal.map_or(walker.at, |goal| walker.at + (goal - walker.at).unit() * SPEED);
        }
    }

    fn show(&self, frame: &mut Frame) {
        for (id, walker) in (0..).zip(&self.walkers) {
            let body = frame.body(id, "walker", walker.at);
            body.name = walker.name.clone();
            body.goal = walker.goal;
        }
    }

    fn snapshot(&self) -> Option<Self> {
        Some(self.clone())
    }
}

fn main() -> std::process::ExitCode {
    jostle::cli::main(&jostle::Catalog::default().with("crowd", Source::simulation(Crowd::default)))
}
