//! A toy engine for Jostle to test. Put your own in its place.

mod jostle;

use jostle::{Event, Frame, Run};

const SPEED: f64 = 0.5;
const WALL_LEFT: f64 = 9.9;
const WALL_RIGHT: f64 = 10.1;

/// Runners go straight to their goals, and through each other.
const WORLD: &str = r#"{
    "name": "toy", "bounds": [0, 0, 20, 10], "solids": [{"rect": [9.9, -1, 10.1, 11]}],
    "kinds": {"runner": {"radius": 0.4, "speed": 0.5}}, "events": ["spawn", "goto"],
    "pathfinding": false, "checks": {"stacking": false, "overlap": false}
}"#;

#[derive(Clone, Default)]
struct Toy {
    runners: Vec<Runner>,
}

#[derive(Clone)]
struct Runner {
    name: String,
    at: [f64; 2],
    goal: Option<[f64; 2]>,
}

impl Run for Toy {
    fn apply(&mut self, event: &Event) -> bool {
        let point = [event.point[0], event.point[1]];
        if event.verb == "spawn" {
            self.runners.push(Runner { name: event.body.into(), at: point, goal: None });
            return true;
        }
        let runner = self.runners.iter_mut().find(|runner| runner.name == event.body);
        runner.map(|runner| runner.goal = Some(point)).is_some()
    }

    fn step(&mut self) -> bool {
        for runner in &mut self.runners {
            let ([x, y], Some([goal_x, goal_y])) = (runner.at, runner.goal) else { continue };
            let share = SPEED / SPEED.max((goal_x - x).hypot(goal_y - y));
            let (next_x, next_y) = (x + (goal_x - x) * share, y + (goal_y - y) * share);
            // The bug: only the end of a step is tested, so a runner can step over the thin wall.
            // The fix: x.min(next_x) <= WALL_RIGHT && x.max(next_x) >= WALL_LEFT
            let is_blocked = (WALL_LEFT..=WALL_RIGHT).contains(&next_x);
            if !is_blocked {
                runner.at = [next_x, next_y];
            }
            runner.goal = runner.goal.filter(|_| !is_blocked && share < 1.0);
        }
        true
    }

    fn show(&self, frame: &mut Frame) {
        for (id, runner) in (0..).zip(&self.runners) {
            frame.body(id, "runner", &runner.at).text("name", &runner.name);
            if let Some(goal) = runner.goal {
                frame.point("goal", &goal);
            }
        }
    }

    fn snapshot(&self) -> Option<Self> {
        Some(self.clone())
    }
}

fn main() -> std::io::Result<()> {
    jostle::serve(WORLD, Toy::default)
}
