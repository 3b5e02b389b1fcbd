//! The engine's speed, and what the checks add to it. docs/benchmarks.md gives the method.
//!
//! `cargo bench --bench speed [-- 'PEER']`, where PEER is a command that speaks the protocol.

use std::array::from_fn;
use std::hint::black_box;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use jostle::{Action, Catalog, Event, Focus, FuzzTarget, Options, Scenario};
use jostle_engine::arena::{Arena, Rules, Team};
use jostle_engine::snake::{self, Snakes};
use jostle_engine::tanks::{self, Tanks};
use jostle_engine::{Point, Vector};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

const KINDS: [&str; 7] = ["knight", "archer", "skeleton", "goblin", "giant", "pekka", "minion"];

/// The least seconds of several tries, which leaves out the machine's other work.
fn timed<T>(tries: u32, mut work: impl FnMut() -> T) -> f64 {
    let once = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64()
    };
    (0..tries).map(once).fold(f64::INFINITY, f64::min)
}

/// The same for works that are compared. They take turns, so that all are slowed alike when the machine is.
fn timed_in_turn<const N: usize>(tries: u32, mut work: impl FnMut(usize)) -> [f64; N] {
    (0..tries).fold([f64::INFINITY; N], |least, _| from_fn(|number| least[number].min(timed(1, || work(number)))))
}

/// Mirrored armies within `reach` of the centre, a pair every `pause` ticks.
fn battle(bodies: u32, reach: [i32; 2], pause: u32, ticks: u32) -> Scenario {
    let (mut rng, mut events) = (ChaCha8Rng::seed_from_u64(1), Vec::new());
    for pair in 0..bodies / 2 {
        let (kind, x, y) = (
            KINDS[rng.random_range(0..KINDS.len())],
            rng.random_range(-reach[0]..reach[0]),
            rng.random_range(2000..reach[1]),
        );
        let spawn = |(team, y)| Action::Spawn { kind: kind.into(), team, at: [x, y].into(), name: None };
        events.extend([(0, -y), (1, y)].map(spawn).map(|action| Event { tick: pair * pause, action }));
    }
    Scenario { engine: Default::default(), ticks, events }
}

/// Also gives the troops summed over the ticks.
fn play(rules: &Arc<Rules>, scenario: &Scenario) -> (Arena, f64) {
    let (mut arena, mut events, mut troops) = (Arena::new(rules.clone()), scenario.events.iter().peekable(), 0);
    for tick in 0..scenario.ticks {
        while let Some(Event { action: Action::Spawn { kind, team, at, .. }, .. }) =
            events.next_if(|event| event.tick == tick)
        {
            let kind = rules.kind_named(kind).expect("it is built in");
            arena.spawn(kind, Team::BOTH[*team as usize], Point::new(at.x as i32, at.y as i32)).expect("there is room");
        }
        arena.step();
        troops += arena.bodies().len()
            - arena.bodies()[..6.min(arena.bodies().len())].iter().filter(|body| body.is_fixed()).count();
    }
    (arena, troops as f64)
}

/// An engine behind the protocol.
struct Server {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Server {
    fn start(command: &[String]) -> Result<Self> {
        let mut child =
            Command::new(&command[0]).args(&command[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut lines = BufReader::new(child.stdout.take().context("it has pipes")?).lines();
        lines.next().context("it gave no world")??;
        Ok(Self { child, lines })
    }

    /// The troops in each frame from `from` on.
    fn ask(&mut self, events: &[Event], ticks: u32, from: u32) -> Vec<usize> {
        let request = json!({"ticks": ticks, "from": from, "events": events}).to_string() + "\n";
        self.child.stdin.as_mut().expect("it has pipes").write_all(request.as_bytes()).expect("the engine lives");
        let frames = self.lines.by_ref().map_while(Result::ok).take_while(|line| !line.starts_with("{\"end\""));
        frames.map(|frame| frame.matches("\"id\"").count() - frame.matches("tower\"").count()).collect()
    }
}

/// Nanoseconds a troop a tick for each, less the time of a run that plays one tick.
fn served(servers: &mut [Server; 2], scenario: &Scenario) -> [f64; 2] {
    let troops = servers.each_mut().map(|server| server.ask(&scenario.events, scenario.ticks, 0));
    let seconds: [f64; 4] = timed_in_turn(15, |number| {
        let last = if number % 2 == 0 { troops[number / 2].len() as u32 - 1 } else { 1 };
        servers[number / 2].ask(&scenario.events, last, last);
    });
    from_fn(|side| (seconds[2 * side] - seconds[2 * side + 1]) * 1e9 / troops[side].iter().sum::<usize>() as f64)
}

fn race(peer: &str) -> Result<()> {
    let ours = Server::start(&[env!("CARGO_BIN_EXE_jostle").into(), "serve".into()])?;
    let mut servers = [ours, Server::start(&shlex::split(peer).context("an unclosed quote")?)?];
    let crowds = [(40, 8000, 400), (200, 15000, 200), (1000, 15000, 100), (3000, 15000, 60)];
    let crowds = crowds.map(|(bodies, far, ticks)| (bodies.to_string(), battle(bodies, [8000, far], 0, ticks)));
    for (name, scenario) in [("match".into(), battle(90, [8000, 8000], 80, 3600))].into_iter().chain(crowds) {
        let [ours, theirs] = served(&mut servers, &scenario);
        println!("{name}: ours {ours:.0} ns a troop a tick, the peer {theirs:.0}: {:.1} times", theirs / ours);
    }
    servers.iter_mut().try_for_each(|server| Ok(_ = server.child.wait()?))
}

/// Only where the system says.
fn resident_bytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(1024.0 * status.split("VmRSS:").nth(1)?.split_whitespace().next()?.parse::<f64>().ok()?)
}

/// An arena that gives each of `bodies` as much room as the default one gives each of 300.
fn roomy_battle(folder: &std::path::Path, bodies: u32) -> Result<(Arc<Rules>, Scenario)> {
    let times = (f64::from(bodies) / 300.0).sqrt();
    let ([width, height], pairs) = ([8400.0, 15400.0].map(|half| (half * times) as i32), times as i32);
    let bridges: Vec<_> = (0..2 * pairs)
        .map(|place| json!({"x": (2 * place + 1) * width / (2 * pairs) - width, "width": 2400}))
        .collect();
    std::fs::write(
        folder.join("arena.json"),
        json!({"half_width": width, "half_height": height, "bridges": bridges}).to_string(),
    )?;
    Ok((Rules::load(folder)?, battle(bodies, [width, height], 0, 200)))
}

fn scale(folder: &std::path::Path) -> Result<()> {
    const SIZES: [u32; 3] = [30_000, 3000, 300];
    let battles = SIZES.into_iter().map(|bodies| roomy_battle(folder, bodies)).collect::<Result<Vec<_>>>()?;
    let fight = |number: usize| play(&battles[number].0, &battles[number].1);
    if let (Some(before), _largest, Some(after)) = (resident_bytes(), fight(0), resident_bytes()) {
        println!("{}: {:.0} bytes a body", SIZES[0], (after - before) / f64::from(SIZES[0]));
    }
    for (number, seconds) in timed_in_turn::<3>(10, |number| _ = black_box(fight(number))).into_iter().enumerate() {
        println!("{} at one density: {:.0} ns a troop a tick", SIZES[number], seconds * 1e9 / fight(number).1);
    }
    Ok(())
}

fn checks(folder: &std::path::Path) -> Result<()> {
    let (rules, scenario) = (Rules::built_in(), battle(40, [8000, 8000], 0, 400));
    let mut target = FuzzTarget::new(Catalog::built_in().open("arena", &Options::default())?, Focus::All, folder)?;
    let [bare, checked] = timed_in_turn(1000, |number| match number {
        0 => drop(black_box(play(&rules, &scenario))),
        _ => drop(black_box(target.judge(&scenario, false))),
    });
    let [bare_ns, checked_ns] = [bare, checked].map(|seconds| seconds * 1e9 / play(&rules, &scenario).1);
    println!(
        "20v20: {bare_ns:.0} ns a troop a tick, {checked_ns:.0} with frames and checks: {:.2} times",
        checked / bare
    );
    let arena = play(&rules, &Scenario { ticks: 100, ..scenario }).0;
    println!("a snapshot of it: {:.0} ns", timed(20, || (0..1000).for_each(|_| _ = black_box(arena.clone()))) * 1e6);
    Ok(())
}

/// A trace among `count` pillars at one density, in which 10 bodies walk away from their goals 40 pillars off.
fn among_pillars(count: u32) -> String {
    let side = f64::from(count).sqrt().ceil() as u32;
    let pillar = |number: u32| {
        let [x, y] = [number % side * 6, number / side * 6];
        if number.is_multiple_of(2) { json!({"circle": [x, y, 1]}) } else { json!({"rect": [x, y, x + 1, y + 1]}) }
    };
    let solids: Vec<_> = (0..count).map(pillar).collect();
    let kinds = json!({"walker": {"radius": 0.5, "speed": 0.2}});
    let world =
        json!({"world": {"name": "pillars", "bounds": [-9, -9, side * 6, side * 6], "solids": solids, "kinds": kinds}});
    let frame = |tick: u32| {
        let body = |id: u32| json!({"id": id, "kind": "walker", "at": [130.0 - 0.2 * f64::from(tick), 3 + 6 * id], "goal": [369, 63 + 6 * id]});
        json!({"tick": tick, "bodies": (0..10).map(body).collect::<Vec<_>>()})
    };
    [world].into_iter().chain((0..400).map(frame)).map(|line| format!("{line}\n")).collect()
}

fn solids() -> Result<()> {
    let traces = [5000, 50_000].map(among_pillars);
    let check = |number: usize| jostle::check(std::io::Cursor::new(traces[number].clone()), &Default::default());
    let [few, many] = timed_in_turn(3, |number| drop(black_box(check(number))));
    let detour = check(1)?.invariants["detour"];
    let (unjudged, times) = (detour.given_up + detour.excused, many / few);
    println!("5,000 solids: {few:.2} s, 50,000: {many:.2} s, {times:.1} times, with {unjudged} paths not judged");
    Ok(())
}

fn sixteen_tanks() {
    let drive = || {
        let (mut tanks, mut rng) = (Tanks::new(tanks::Rules::built_in()), ChaCha8Rng::seed_from_u64(1));
        let ids: Vec<_> =
            (0..16).filter_map(|number| tanks.spawn(number % 3, Point::new(number as i32 % 2 * 8000, 0))).collect();
        for _ in 0..20 {
            ids.iter()
                .for_each(|&id| _ = tanks.steer(id, Vector::new(rng.random_range(-9..10), rng.random_range(-9..10))));
            for _ in 0..100 {
                tanks.step();
            }
        }
        tanks
    };
    println!("16 tanks: {:.0} ns a tank a tick", timed(50, drive) * 1e9 / (16.0 * 2000.0));
}

/// A snake of 500, coiled in rows of 25, strikes with its whole body.
fn strike(folder: &std::path::Path) -> Result<()> {
    std::fs::write(folder.join("snake.json"), r#"{"width": 87, "height": 600, "snails": []}"#)?;
    let coil =
        |place: i32| Point::new(if place / 25 % 2 == 0 { place % 25 } else { 24 - place % 25 }, 550 + place / 25);
    let mut grid = Snakes::new(snake::Rules::load(folder)?);
    let id = grid.place(&(0..500).map(coil).collect::<Vec<_>>(), Vector::new(0, -1)).context("it fits")?;
    let savings = grid.clone().strike(id, 499)?.savings;
    println!(
        "a Strike of a snake of 500 that saves {savings}: {:.1} µs",
        timed(1000, || grid.clone().strike(id, 499)) * 1e6
    );
    Ok(())
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    scale(folder.path())?;
    checks(folder.path())?;
    solids()?;
    sixteen_tanks();
    strike(folder.path())?;
    std::env::args().skip(1).filter(|argument| argument != "--bench").try_for_each(|peer| race(&peer))
}
