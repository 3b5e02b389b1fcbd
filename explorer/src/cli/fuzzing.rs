//! A campaign's turns at the cargo-fuzz targets of the checkout that it runs in.

use std::path::PathBuf;
use std::process::{ChildStdin, ChildStdout, Command};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::progress::Progress;
use crate::drive::{KEEP_GOING, MET, REPORTS, Run};
use crate::engine::{Child, ExitReport, Log};
use crate::store::FuzzRun;

/// A target needs this long to read its corpus and do anything more.
const MIN_TURN_SECONDS: f64 = 3.0;

/// What a target gets, past its turn, to finish an input and save what it found.
const OVERTIME: Duration = Duration::from_secs(20);

const LOOK: Duration = Duration::from_millis(50);

pub(super) struct Fuzzing {
    targets: Vec<String>,
    jobs: usize,
}

fn cargo_fuzz(arguments: &[&str]) -> Command {
    let mut command = Command::new("cargo");
    command.arg("fuzz").args(arguments);
    command
}

impl Fuzzing {
    /// The targets, if `seconds` are enough for them. Otherwise why not.
    pub fn find(seconds: f64, jobs: usize) -> Result<Self, String> {
        let has_checkout = std::env::current_dir()
            .is_ok_and(|here| here.ancestors().any(|folder| folder.join("fuzz/Cargo.toml").exists()));
        if !has_checkout {
            return Err("this is no checkout with a folder fuzz/".into());
        }
        let listed = cargo_fuzz(&["list"]).output().ok().filter(|output| output.status.success());
        let listed = listed.ok_or("`cargo fuzz list` failed; `cargo install cargo-fuzz` installs it")?;
        let targets: Vec<_> = String::from_utf8_lossy(&listed.stdout).lines().map(String::from).collect();
        match MIN_TURN_SECONDS * targets.len().div_ceil(jobs) as f64 {
            0.0 => Err("there are none".into()),
            needed if seconds < needed => Err(format!("they need {needed:.0} s, and their share is {seconds:.0} s")),
            _ => Ok(Self { targets, jobs }),
        }
    }

    /// Builds the targets and gives each a turn, all in about `seconds`. The inner error says why not.
    pub fn run(&self, run: &mut Run, seconds: f64, progress: &mut Progress) -> Result<Result<(), String>> {
        let cancel = run.cancel.clone();
        let end = Instant::now() + Duration::from_secs_f64(seconds.max(0.0));
        let left = || end.saturating_duration_since(Instant::now());
        let build = Child::start(cargo_fuzz(&["build", "-s", "none"]), Arc::new(|_| {}), cancel.clone())?;
        let built = wait(run, progress, "building the fuzz targets", vec![build], left())?.remove(0);
        match built.status {
            _ if cancel.is_cancelled() => return Ok(Ok(())),
            None => return Ok(Err("building them took all their time; the next campaign goes on with it".into())),
            Some(status) if !status.success() => {
                return Ok(Err(format!("they do not build: {}", built.stderr_tail.join(" "))));
            }
            Some(_) => {}
        }
        let batches = self.targets.chunks(self.jobs);
        for (batch, batches_left) in
            batches.clone().zip((1..=batches.len()).rev()).take_while(|_| !cancel.is_cancelled())
        {
            take_turn(run, progress, batch, left() / batches_left as u32)?;
        }
        Ok(Ok(()))
    }
}

fn take_turn(run: &mut Run, progress: &mut Progress, targets: &[String], turn: Duration) -> Result<()> {
    let (start, reports) = (Instant::now(), std::path::absolute(&run.reports.root)?);
    // A seed of zero would mean the clock's.
    let seed = run.record.shard.stream(run.record.seed ^ run.record.seconds as u64) as u32 | 1;
    let limits = [format!("-max_total_time={}", turn.as_secs().saturating_sub(1).max(1)), format!("-seed={seed}")];
    let (mut children, mut turns) = (Vec::new(), Vec::new());
    for target in targets {
        let mut command = cargo_fuzz(&["run", "-s", "none", target, "--", "-timeout=15", "-print_final_stats=1"]);
        command.args(&limits).env(REPORTS, &reports).env(KEEP_GOING, "1");
        turns.push(Arc::<Mutex<FuzzRun>>::default());
        children.push(Child::start(command, listener(turns[turns.len() - 1].clone()), run.cancel.clone())?);
    }
    let exits = wait(run, progress, &format!("fuzzing {}", targets.join(", ")), children, turn + OVERTIME)?;
    for ((target, turn), exit) in targets.iter().zip(turns).zip(exits) {
        let mut turn = std::mem::take(&mut *turn.lock().unwrap_or_else(PoisonError::into_inner));
        if exit.status.is_some_and(|status| !status.success())
            && turn.artifacts.is_empty()
            && !run.cancel.is_cancelled()
        {
            run.record.leave_out(format!("the rest of a turn of {target}: {}", exit.stderr_tail.join(" ")));
        }
        let all = &mut run.record.fuzz;
        let place = all.iter().position(|known| known.target == *target).unwrap_or(all.len());
        all.extend((place == all.len()).then(|| FuzzRun { target: target.clone(), ..FuzzRun::default() }));
        all[place].seconds += start.elapsed().as_secs_f64();
        all[place].inputs += turn.inputs;
        all[place].findings.append(&mut turn.findings);
        all[place].artifacts.append(&mut turn.artifacts);
    }
    run.checkpoint()
}

/// Reads what libFuzzer and the target print.
fn listener(turn: Arc<Mutex<FuzzRun>>) -> Log {
    Arc::new(move |line| {
        let mut turn = turn.lock().unwrap_or_else(PoisonError::into_inner);
        let count = line.strip_prefix('#').or(line.strip_prefix("stat::number_of_executed_units:"));
        turn.inputs = count.and_then(|rest| rest.split_whitespace().next()?.parse().ok()).unwrap_or(0).max(turn.inputs);
        turn.findings.extend(line.strip_prefix(MET).map(String::from));
        let artifact = line.split_once("Test unit written to ").map(|(_, path)| PathBuf::from(path));
        turn.artifacts.extend(artifact.filter(|path| !crate::store::file_stem(path).starts_with("slow-unit")));
    })
}

fn wait(
    run: &mut Run,
    progress: &mut Progress,
    doing: &str,
    children: Vec<(Child, ChildStdin, ChildStdout)>,
    longest: Duration,
) -> Result<Vec<ExitReport>> {
    let waiters: Vec<_> = children
        .into_iter()
        .map(|mut child| {
            thread::spawn(move || {
                let (child, ..) = &mut child;
                child.wait(longest)
            })
        })
        .collect();
    while !waiters.iter().all(thread::JoinHandle::is_finished) {
        thread::sleep(LOOK);
        run.checkpoint_if_due()?;
        progress.show(run.record.seconds, 0, doing);
    }
    Ok(waiters.into_iter().map(|waiter| waiter.join().unwrap_or_default()).collect())
}
