//! How many engine ticks it takes to find a slip in a level. docs/benchmarks.md gives the method.
//!
//! `cargo bench --features rapier --bench levels -- --help`

#[path = "../../examples/rapier_character/character.rs"]
mod character;
mod engines;
mod level;
mod rivals;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use engines::{Counted, Engine};
use itertools::{Itertools, iproduct};
use jostle::{Explorer, Source};
use jostle_engine::walker::Walker;
use level::{Level, Slip};
use rayon::prelude::*;
use rivals::{Rival, Tuning};

const ROOMS: i32 = 4;
const TUNING_SEEDS: [u64; 3] = [1, 2, 3];
/// Enough for the first tree to run out of new places.
const EDGES: u64 = 20_000;

#[derive(Parser)]
struct Arguments {
    #[arg(long, default_value_t = 5)]
    seeds: u64,
    #[arg(long, default_value_t = 101)]
    first_seed: u64,
    /// A miss counts as this many ticks
    #[arg(long, default_value_t = 1_000_000)]
    cap: u64,
    /// Leave the rivals out
    #[arg(long)]
    alone: bool,
    /// Only write a level for `jostle explore walker --data DIR`
    #[arg(long, value_name = "DIR")]
    write: Option<PathBuf>,
    /// Its rooms along a side, of 16 m each
    #[arg(long, default_value_t = ROOMS, requires = "write", value_parser = clap::value_parser!(i32).range(4..=100))]
    rooms: i32,
    /// Its slip
    #[arg(long, value_enum, default_value = "none", requires = "write")]
    slip: Slip,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let logs: Vec<_> = values.into_iter().map(f64::ln).collect();
    (logs.iter().sum::<f64>() / logs.len() as f64).exp()
}

fn slips() -> impl Iterator<Item = Slip> + Clone {
    Slip::value_variants().iter().copied().filter(|slip| slip.invariant().is_some())
}

/// Of its settings, the best on the walker over all the slips.
fn tune(rival: Rival, cap: u64) -> Result<Tuning> {
    let levels = iproduct!(TUNING_SEEDS, slips()).map(|(seed, slip)| (seed, Level::new(seed, ROOMS, slip)));
    let levels: Vec<_> =
        levels.map(|(seed, level)| Ok((<Walker as Engine>::new(&level)?, level, seed))).collect::<Result<_>>()?;
    let score = |tuning| {
        let ticks = levels
            .iter()
            .map(|(start, level, seed)| rival.search(start, level, (tuning, *seed), cap).unwrap_or(cap) as f64);
        (geometric_mean(ticks), tuning)
    };
    let scores: Vec<_> = rival.tunings().into_par_iter().map(score).collect();
    Ok(scores.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are settings").1)
}

/// All the ticks that the engine played up to a saved finding, that finding's events, and whether it is the right one.
fn explore<E: Engine>(seed: u64, slip: Slip) -> Result<(u64, usize, bool)> {
    let (level, folder) = (Arc::new(Level::new(seed, ROOMS, slip)), tempfile::tempdir()?);
    let counted = Counted { engine: E::new(&level)?, level, ticks: Arc::default(), is_steered: false };
    let ticks = counted.ticks.clone();
    let explorer =
        Explorer::new(Source::simulation(move || counted.clone())).seed(seed).edges(EDGES).jobs(1).stop_at_first();
    let finding = explorer.reports(folder.path()).run()?.findings.into_iter().next().map(|(_, finding)| finding);
    let is_right = finding.as_ref().map(|finding| finding.violation.invariant.as_str()) == slip.invariant();
    if !is_right {
        eprintln!(
            "{}, {slip:?}, seed {seed}: {}",
            E::NAME,
            finding.as_ref().map_or("nothing", |finding| &finding.violation.message)
        );
    }
    Ok((ticks.load(Relaxed), finding.map_or(0, |finding| finding.scenario.events.len()), is_right))
}

fn compare<E: Engine>(seeds: &[u64], rivals: &[(Rival, Tuning)], cap: u64) -> Result<()> {
    let names: String = rivals.iter().map(|(rival, _)| format!(" {rival:?} |")).collect();
    println!("\n| {} | Jostle | Events |{names} Ratio |", E::NAME);
    let cell = |ticks: &[Option<u64>]| {
        let mean = geometric_mean(ticks.iter().map(|ticks| ticks.unwrap_or(cap) as f64));
        (mean, format!("{mean:.0} ({}/{})", ticks.iter().flatten().count(), ticks.len()))
    };
    let mut ratios = Vec::new();
    for slip in slips() {
        let runs: Vec<_> = seeds.iter().map(|&seed| explore::<E>(seed, slip)).collect::<Result<_>>()?;
        let ours = cell(&runs.iter().map(|&(ticks, _, is_right)| is_right.then_some(ticks)).collect_vec());
        let trial = |&((rival, tuning), seed): &((Rival, Tuning), u64)| {
            let level = Level::new(seed, ROOMS, slip);
            Ok(rival.search(&E::new(&level)?, &level, (tuning, seed), cap))
        };
        let trials = iproduct!(rivals.iter().copied(), seeds.iter().copied()).collect_vec();
        let theirs = trials
            .par_iter()
            .with_max_len(1)
            .map(trial)
            .collect::<Result<Vec<_>>>()?
            .chunks(seeds.len())
            .map(cell)
            .collect_vec();
        ratios.push(theirs.iter().map(|cell| cell.0).fold(cap as f64, f64::min) / ours.0);
        let (events, cells) = (
            runs.iter().map(|run| run.1).sorted().nth(runs.len() / 2).unwrap_or(0),
            theirs.iter().map(|cell| format!(" {} |", cell.1)).join(""),
        );
        println!("| {slip:?} | {} | {events} |{cells} {:.1} |", ours.1, ratios[ratios.len() - 1]);
    }
    let sound: Vec<_> = seeds.iter().map(|&seed| explore::<E>(seed, Slip::None)).collect::<Result<_>>()?;
    let blamed = sound.iter().filter(|run| !run.2).count();
    println!(
        "\nBy geometric mean, {:.1} times fewer ticks. Of {} sound levels, {blamed} were blamed.",
        geometric_mean(ratios),
        sound.len()
    );
    Ok(())
}

fn main() -> Result<()> {
    let Arguments { seeds, first_seed, cap, alone, write, rooms, slip, .. } = Arguments::parse();
    if let Some(folder) = write {
        std::fs::create_dir_all(&folder)?;
        return Ok(std::fs::write(
            folder.join("walker.json"),
            Level::new(first_seed, rooms, slip).to_json().to_string(),
        )?);
    }
    let rivals: Vec<_> =
        Rival::ALL.into_iter().filter(|_| !alone).map(|rival| Ok((rival, tune(rival, cap)?))).collect::<Result<_>>()?;
    for (rival, tuning) in &rivals {
        println!("{rival:?}: {tuning:?}");
    }
    let seeds = (first_seed..first_seed + seeds).collect_vec();
    compare::<Walker>(&seeds, &rivals, cap)?;
    compare::<character::Character>(&seeds, &rivals, cap)
}
