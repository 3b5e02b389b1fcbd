//! How soon each contender finds each planted fault. docs/benchmarks.md gives the method.
//!
//! `cargo bench --bench time_to_bug -- --help`

mod property;
mod table;

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use clap::{Parser, ValueEnum};
use itertools::{Itertools, iproduct};
use jostle::{Catalog, Explorer, Focus, FuzzTarget, Options, Outcome, Source, Strategy};
use jostle_engine::Fault;
use rayon::prelude::*;

#[derive(Parser)]
struct Arguments {
    /// [default: every planted fault, or none with --exec]
    faults: Vec<String>,
    /// Also a faulty engine in another process. libFuzzer cannot drive one, so leave it out of the contenders
    #[arg(long, value_name = "COMMAND")]
    exec: Vec<String>,
    #[arg(long, value_enum, value_delimiter = ',', default_values_t = Contender::value_variants().to_vec())]
    contenders: Vec<Contender>,
    #[arg(long, default_value_t = 10)]
    seeds: u64,
    #[arg(long, default_value_t = 1)]
    first_seed: u64,
    /// The seconds that each trial may take
    #[arg(long, default_value_t = 20)]
    cap: u64,
    /// Where to write the plot, as SVG
    #[arg(long)]
    plot: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Contender {
    Explorer,
    Random,
    Proptest,
    Libfuzzer,
    /// libFuzzer with the margins as extra counters, as our fuzz targets run by default
    Guided,
}

#[derive(Clone, Copy)]
enum Subject<'a> {
    Planted(Fault),
    Program(&'a str),
}

/// One contender, on one faulty engine, with one seed.
struct Trial<'a> {
    subject: Subject<'a>,
    contender: Contender,
    seed: u64,
    cap: Duration,
}

/// The events of each of the explorer's first findings, and the seconds from the failure to the end of its run.
type Shrinks = Mutex<Vec<(usize, f64)>>;

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("it is in a workspace")
}

impl Trial<'_> {
    /// The seconds to the first broken invariant, before any shrinking.
    fn run(&self, shrinks: &Shrinks) -> Result<Option<f64>> {
        let (folder, mut options) = (tempfile::tempdir()?, Options::default());
        let source = match self.subject {
            Subject::Planted(fault) => {
                options.faults.push(fault.name().into());
                Catalog::built_in().open(fault.world(), &options)?
            }
            Subject::Program(command) => Source::program(command)?,
        };
        let seconds = match self.contender {
            Contender::Explorer => self.explore(source, Strategy::Rrt, folder.path(), shrinks)?,
            Contender::Random => self.explore(source, Strategy::Random, folder.path(), &Shrinks::default())?,
            Contender::Proptest => {
                property::search(FuzzTarget::new(source, Focus::All, folder.path())?, self.seed, self.cap)?
            }
            Contender::Libfuzzer | Contender::Guided => self.fuzz(folder.path())?,
        };
        Ok(seconds.filter(|&seconds| seconds < self.cap.as_secs_f64()))
    }

    fn explore(&self, source: Source, strategy: Strategy, reports: &Path, shrinks: &Shrinks) -> Result<Option<f64>> {
        let explorer = Explorer::new(source).strategy(strategy).seed(self.seed).time(self.cap).jobs(1).stop_at_first();
        let Outcome { findings, first_failure, time, .. } = explorer.reports(reports).run()?;
        let found = first_failure.as_ref().map(Duration::as_secs_f64);
        let shrink = findings
            .first()
            .zip(found)
            .map(|((_, first), found)| (first.scenario.events.len(), time.as_secs_f64() - found));
        shrinks.lock().expect("a trial does not panic").extend(shrink);
        Ok(found)
    }

    fn fuzz(&self, reports: &Path) -> Result<Option<f64>> {
        let Subject::Planted(fault) = self.subject else { bail!("libFuzzer cannot drive another process") };
        let mut command = Command::new(fuzz_binary(fault.world())?);
        command.args([format!("-seed={}", self.seed), format!("-max_total_time={}", self.cap.as_secs())]);
        // Up to 24 events from the start, as the other contenders have.
        command
            .args(["-max_len=192", "-len_control=0"])
            .env("JOSTLE_FAULT", fault.name())
            .envs((self.contender == Contender::Libfuzzer).then_some(("JOSTLE_UNGUIDED", "1")))
            .env("JOSTLE_REPORTS", reports);
        let mut child = command.current_dir(reports).stderr(Stdio::piped()).spawn()?;
        let mut lines = BufReader::new(child.stderr.take().context("it has a pipe")?).lines().map_while(Result::ok);
        ensure!(lines.any(|line| line.contains("Seed:")), "the fuzz target did not start");
        let start = Instant::now();
        let seconds = lines.any(|line| line.starts_with("jostle: broke")).then(|| start.elapsed().as_secs_f64());
        child.kill()?;
        child.wait()?;
        Ok(seconds)
    }
}

/// cargo-fuzz builds into a folder that is named after the host.
fn fuzz_binary(target: &str) -> Result<PathBuf> {
    let mut places =
        checkout().join("target").read_dir()?.flatten().map(|folder| folder.path().join("release").join(target));
    places.find(|path| path.is_file()).context("the fuzz targets are not built")
}

/// A rayon worker that waits on more parallel work takes up other trials meanwhile.
fn on_its_own_thread(trial: impl FnOnce() -> Result<Option<f64>> + Send) -> Result<Option<f64>> {
    std::thread::scope(|scope| scope.spawn(trial).join().expect("a trial does not panic"))
}

fn main() -> Result<()> {
    let Arguments { faults, exec, contenders, seeds, first_seed, cap, plot, .. } = Arguments::parse();
    let takes_all = faults.is_empty() && exec.is_empty();
    let chosen = Fault::ALL.iter().filter(|fault| takes_all || faults.iter().any(|name| name == fault.name()));
    let fuzzes = contenders.contains(&Contender::Libfuzzer) || contenders.contains(&Contender::Guided);
    for world in chosen.clone().map(|fault| fault.world()).unique().filter(|_| fuzzes) {
        let built = Command::new("cargo")
            .args(["fuzz", "build", "-O", "-s", "none", world])
            .current_dir(checkout())
            .status()?;
        ensure!(built.success(), "libFuzzer needs `cargo install cargo-fuzz`");
    }
    let (mut table, cores) = (table::Table::new(&contenders, cap as f64), rayon::ThreadPoolBuilder::new().build()?);
    let shrinks = Shrinks::default();
    let planted = chosen.map(|&fault| (fault.name().into(), Subject::Planted(fault)));
    let programs = (1..).zip(&exec).map(|(number, command)| (format!("program {number}"), Subject::Program(command)));
    for (name, subject) in planted.chain(programs) {
        let trial = |(&contender, seed)| Trial { subject, contender, seed, cap: Duration::from_secs(cap) };
        let trials: Vec<_> = iproduct!(&contenders, first_seed..first_seed + seeds).map(trial).collect();
        let times: Vec<_> = cores.install(|| {
            trials
                .par_iter()
                .with_max_len(1)
                .map(|trial| on_its_own_thread(|| trial.run(&shrinks)))
                .collect::<Result<_>>()
        })?;
        table.add(name, times.chunks(seeds as usize));
    }
    table.conclude();
    table::sum_up_shrinks(&shrinks.into_inner()?);
    Ok(plot.map_or(Ok(()), |path| std::fs::write(path, table.plot()))?)
}
