//! An engine of ghosts that walk straight to their goals. It speaks the protocol with no help from the library, and each
//! argument, `NAME` or `NAME=VALUE`, gives it one bug or habit.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use serde_json::{Value, json};

const SPEED: f64 = 0.25;

#[derive(Clone)]
struct Ghost {
    name: Value,
    at: [f64; 2],
    goal: Option<[f64; 2]>,
}

#[derive(Clone, Default)]
struct State {
    ghosts: Vec<Ghost>,
    /// Shows as every ghost's hit points.
    age: u64,
}

#[derive(Default)]
struct Engine {
    options: BTreeMap<String, String>,
    live: State,
    snapshots: BTreeMap<u64, State>,
    requests: u64,
    /// Set by a spawn in the west, and never cleared.
    has_leaked: bool,
}

fn point(value: &Value) -> [f64; 2] {
    [0, 1].map(|axis| value[axis].as_f64().unwrap())
}

impl Engine {
    fn has(&self, option: &str) -> bool {
        self.options.contains_key(option)
    }

    fn number(&self, option: &str) -> Option<f64> {
        self.options.get(option).map(|value| value.parse().unwrap())
    }

    fn pause(&self, option: &str) {
        std::thread::sleep(Duration::from_secs_f64(self.number(option).unwrap_or(0.0)));
    }

    fn world(&self) -> Value {
        json!({"world": {
            "name": self.options.get("name").map_or("ghosts", String::as_str),
            "bounds": [0, 0, 20, 10],
            "events": ["spawn", "goto"],
            "pathfinding": false,
            "kinds": {"ghost": {"radius": 0.5, "speed": SPEED}},
            "resumes": self.has("resumes"),
            "snapshots": self.has("snapshots"),
        }})
    }

    fn apply(&mut self, event: &Value) -> bool {
        if self.options.get("refuses").is_some_and(|verb| event["do"] == *verb) {
            return false;
        } else if event["do"] == "spawn" {
            self.has_leaked |= self.has("leaks") && point(&event["at"])[0] < 1.0;
            self.live.ghosts.push(Ghost { name: event["name"].clone(), at: point(&event["at"]), goal: None });
            return true;
        }
        let ghost = self.live.ghosts.iter_mut().find(|ghost| ghost.name == event["body"]);
        ghost.map(|ghost| ghost.goal = Some(point(&event["to"]))).is_some()
    }

    /// `west` and `east` are the lengths of its steps near those edges.
    fn step_length(&self, ghost: &Ghost, left: f64) -> f64 {
        assert!(!self.has("crashes") || ghost.at[0] >= 3.0, "no such cell");
        let luck = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0) as f64 / u64::MAX as f64;
        let west = self.number("west").filter(|_| ghost.at[0] < 3.0 && left > 2.0);
        let east = self.number("east").filter(|_| ghost.at[0] > 17.0 && left > 8.0);
        let rare = self.number("rare").filter(|&chance| luck < chance && left > 2.0).map(|_| 2.0);
        let frozen = self.has("still") || self.has("bog") && (9.0..11.0).contains(&ghost.at[0]);
        west.or(east).or(rare).or(frozen.then_some(0.0)).unwrap_or(SPEED)
    }

    fn step(&mut self) {
        self.pause("tick");
        self.live.age += 1;
        for place in 0..self.live.ghosts.len() {
            let ghost = &self.live.ghosts[place];
            let Some(goal) = ghost.goal else { continue };
            let (at, left) = (ghost.at, (goal[0] - ghost.at[0]).hypot(goal[1] - ghost.at[1]));
            let share = (self.step_length(ghost, left) / left).min(1.0);
            self.live.ghosts[place].at = [0, 1].map(|axis| at[axis] + (goal[axis] - at[axis]) * share);
            self.live.ghosts[place].goal.take_if(|_| share == 1.0);
        }
    }

    fn frame(&self, tick: u64, refused: &[usize]) -> Value {
        let body = |(id, ghost): (usize, &Ghost)| {
            let (layer, hp) = (format!("plane {id}"), self.live.age + u64::from(self.has_leaked));
            json!({"id": id, "name": ghost.name, "kind": self.options.get("kind").map_or("ghost", String::as_str), "layer": layer, "at": ghost.at, "goal": ghost.goal, "hp": hp})
        };
        let bodies: Vec<_> = self.live.ghosts.iter().enumerate().map(body).collect();
        // Something that breaks on one tick of every run.
        let margins = self.number("alarm").map(|at| json!({"alarm": if tick as f64 == at { -1 } else { 1 }}));
        json!({"tick": tick, "bodies": bodies, "refused": refused, "margins": margins})
    }

    fn answer(&mut self, request: &Value, output: &mut impl Write) -> std::io::Result<()> {
        let number = |key: &str| request[key].as_u64();
        self.requests += 1;
        if self.number("dies") == Some(self.requests as f64) {
            // As a shell reports an engine that was killed from outside.
            std::process::exit(137);
        }
        let goes_on = request["resume"] == true || number("load").is_some();
        if let Some(id) = number("load") {
            let Some(saved) = self.snapshots.get(&id) else {
                writeln!(output, "{}", json!({"error": "no such snapshot"}))?;
                return output.flush();
            };
            self.live = saved.clone();
        } else if !goes_on {
            self.live = State::default();
        }
        for id in request["drop"].as_array().into_iter().flatten() {
            self.snapshots.remove(&id.as_u64().unwrap());
        }
        let (from, last) = (number("from").unwrap_or(0), number("ticks").unwrap());
        let (events, mut refused) = (request["events"].as_array().unwrap(), Vec::new());
        for tick in if goes_on { from } else { 0 }..=last {
            if tick >= from {
                writeln!(output, "{}", self.frame(tick, &refused))?;
            }
            if tick < last {
                let due = (0..events.len()).filter(|&place| events[place]["tick"] == tick);
                refused = due.filter(|&place| !self.apply(&events[place])).collect();
                self.step();
            }
        }
        if let Some(id) = number("save") {
            let age = if self.has("forgets") { 0 } else { self.live.age };
            self.snapshots.insert(id, State { age, ..self.live.clone() });
            assert!(self.number("holds").is_none_or(|most| self.snapshots.len() as f64 <= most), "too many snapshots");
        }
        writeln!(output, "{}", json!({"end": true}))?;
        output.flush()
    }
}

fn main() -> std::io::Result<()> {
    let option = |word: String| {
        let (name, value) = word.split_once('=').unwrap_or((&word, ""));
        (name.to_owned(), value.to_owned())
    };
    let mut engine = Engine { options: std::env::args().skip(1).map(option).collect(), ..Engine::default() };
    if let Some(path) = engine.options.get("pid") {
        std::fs::write(path, std::process::id().to_string())?;
    }
    engine.pause("start");
    let (input, output): (Box<dyn BufRead>, Box<dyn Write>) = match std::env::var("JOSTLE_PORT") {
        Ok(port) => {
            let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port.parse().unwrap()))?;
            stream.set_nodelay(true)?;
            (Box::new(BufReader::new(stream.try_clone()?)), Box::new(stream))
        }
        Err(_) => (Box::new(std::io::stdin().lock()), Box::new(std::io::stdout())),
    };
    let mut output = std::io::BufWriter::new(output);
    writeln!(output, "{}", engine.world())?;
    output.flush()?;
    for line in input.lines() {
        engine.answer(&serde_json::from_str(&line?)?, &mut output)?;
    }
    Ok(())
}
