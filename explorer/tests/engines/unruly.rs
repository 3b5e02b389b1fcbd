//! The command, with engines that each misbehave in one way once a second body is spawned.

use std::process::ExitCode;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use jostle::{Action, Catalog, Frame, Kind, Mirror, Name, Point, Simulation, Source, State, Verb, World};

const VICES: [&str; 11] =
    ["none", "panics", "aborts", "hangs", "drifts", "leans", "forgets", "sorts", "chatters", "nameless", "overdraws"];
static RUNS: AtomicU32 = AtomicU32::new(0);

#[derive(Clone)]
struct Unruly {
    vice: &'static str,
    birds: Vec<(Point, Option<Name>)>,
    /// Shows as every bird's hit points.
    mood: f64,
}

impl Unruly {
    fn does(&self, vice: &str) -> bool {
        self.vice == vice && self.birds.len() > 1
    }
}

impl Simulation for Unruly {
    fn world(&self) -> World {
        let mut world = World::new(self.vice, [-50, -50, 50, 50], &[Verb::Spawn]);
        world.kinds.insert("bird".into(), Kind::new(1.0, 1.0));
        world.checks = ["stacking", "overlap"].map(|name| (name.into(), jostle::Check::On(false))).into();
        world.mirror = Some(Mirror::FlipY);
        world
    }

    fn apply(&mut self, action: &Action) -> bool {
        let Action::Spawn { at, name, .. } = action else { return false };
        self.birds.push((*at, name.clone().filter(|_| self.vice != "nameless")));
        true
    }

    fn step(&mut self) {
        assert!(!self.does("panics"), "the flock is too large");
        for (at, _) in &mut self.birds {
            at.x *= 0.99;
        }
        match self.vice {
            _ if self.birds.len() < 2 => {}
            "aborts" => std::process::abort(),
            "hangs" => loop {
                std::thread::park()
            },
            "drifts" => self.mood = RUNS.fetch_add(1, Relaxed).into(),
            "leans" => self.mood = self.birds[0].0.y,
            "chatters" => eprintln!("the birds are restless"),
            _ => self.mood += 1.0,
        }
    }

    fn show(&self, frame: &mut Frame) {
        for (id, (at, name)) in (0..).zip(&self.birds) {
            let body = frame.body(id, "bird", *at);
            body.name = name.clone();
            body.hp = Some(self.mood);
            body.state = Some(State::Forced);
        }
        frame.margin("solvent", if self.does("overdraws") { -1.0 } else { 1.0 });
    }

    fn snapshot(&self) -> Option<Self> {
        Some(Self { mood: if self.does("forgets") { 0.0 } else { self.mood }, ..self.clone() })
    }

    fn reorder(&mut self) -> bool {
        self.mood += f64::from(self.does("sorts"));
        true
    }
}

fn main() -> ExitCode {
    let source = |vice| Source::simulation(move || Unruly { vice, birds: Vec::new(), mood: 0.0 });
    jostle::cli::main(&VICES.into_iter().fold(Catalog::default(), |catalog, vice| catalog.with(vice, source(vice))))
}
