//! The doctor's tests of an engine that keeps its state: `resumes`, `snapshots` and `deltas`.

use std::ops::ControlFlow;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use crate::engine::{Advance, Body, Ending, Engine, Runner, Start};
use crate::scenario::Event;

/// One promise, and what is wrong with it.
#[derive(Serialize)]
pub(crate) struct Diagnosis {
    pub promise: String,
    pub fault: Option<String>,
}

impl Diagnosis {
    pub(super) fn new(promise: &str, result: Result<()>) -> Self {
        Self { promise: promise.into(), fault: result.err().map(|error| format!("{error:#}")) }
    }
}

/// Numbers for snapshots that the runner never reaches.
const FIRST: u64 = 1_000_000;
const SECOND: u64 = 1_000_001;

struct LiveTest<'a> {
    engine: &'a mut dyn Engine,
    events: &'a [Event],
    /// The bodies of each frame of the unbroken run.
    whole: Vec<Vec<Body>>,
}

/// `events` keep a body busy for `ticks`, and some of them fall on the tick halfway.
pub(super) fn diagnose(runner: &mut Runner, events: &[Event], ticks: u32) -> Vec<Diagnosis> {
    let (world, mut diagnoses) = (runner.world().clone(), Vec::new());
    let mut test = LiveTest { engine: runner.engine(), events, whole: Vec::new() };
    let Ok(whole) = test.play(Advance::new(events, ticks)) else { return diagnoses };
    let end = whole.len().saturating_sub(1) as u32;
    let (early, half) = (end / 8, end / 2);
    test.whole = whole;
    let mut check = |promise: &str, work: &dyn Fn(&mut LiveTest) -> Result<()>| {
        diagnoses.push(Diagnosis::new(promise, work(&mut test)))
    };
    if world.deltas {
        check("`deltas` add up to the whole frames", &|test| {
            (1..=end).step_by(7).try_for_each(|tick| test.expect(Advance { from: tick, ..Advance::new(events, tick) }))
        });
    }
    if world.resumes {
        check("`resume` goes on from the last frame", &|test| {
            test.go(Start::Reset, [0, early], None)?;
            test.go(Start::Resume, [early, half], None)?;
            test.go(Start::Resume, [half, end], None)
        });
    }
    if world.snapshots {
        check("`load` goes on from a saved state, as often as it is asked", &|test| {
            test.go(Start::Reset, [0, early], Some(FIRST))?;
            if world.resumes {
                test.go(Start::Resume, [early, end], None)?;
            }
            test.go(Start::Load(FIRST), [early, half], Some(SECOND))?;
            test.go(Start::Load(SECOND), [half, end], None)?;
            test.go(Start::Load(FIRST), [early, end], None).context("on the second `load` of one state")
        });
        check("`drop` comes after `load`, and a state that was dropped gets an error line", &|test| {
            test.go(Start::Reset, [0, early], Some(FIRST))?;
            let load = test.advance(Start::Load(FIRST), [early, half], None);
            test.expect(Advance { release: &[FIRST], ..load })?;
            match test.engine.advance(load, &mut |_| ControlFlow::Continue(()))? {
                Ending::Crash(crash) if crash.how == "exited" => bail!("the engine exited: {}", crash.text),
                ending => ensure!(
                    matches!(ending, Ending::Crash(_)),
                    "it was loaded all the same, so a night's snapshots would pile up"
                ),
            }
            Ok(())
        });
    }
    diagnoses
}

impl<'a> LiveTest<'a> {
    fn play(&mut self, advance: Advance) -> Result<Vec<Vec<Body>>> {
        let mut frames = Vec::new();
        let ending = self.engine.advance(advance, &mut |frame| {
            frames.push(frame.bodies.clone());
            ControlFlow::Continue(())
        })?;
        for bodies in &mut frames {
            bodies.sort_by_key(|body| body.id);
        }
        match ending {
            Ending::Crash(crash) | Ending::Lost(crash) => bail!("the engine {}: {}", crash.how, crash.text),
            Ending::Hang(_) => bail!("the answer did not end; is the output flushed?"),
            Ending::Finished | Ending::Over => Ok(frames),
        }
    }

    fn advance(&self, start: Start, [from, ticks]: [u32; 2], save: Option<u64>) -> Advance<'a> {
        let events = &self.events[self.events.partition_point(|event| event.tick < from)..];
        Advance { start, start_tick: from, from, save, ..Advance::new(events, ticks) }
    }

    fn go(&mut self, start: Start, ticks: [u32; 2], save: Option<u64>) -> Result<()> {
        self.expect(self.advance(start, ticks, save))
    }

    fn expect(&mut self, advance: Advance) -> Result<()> {
        let frames = self.play(advance)?;
        let differs = |tick: &u32| frames.get((tick - advance.from) as usize) != self.whole.get(*tick as usize);
        match (advance.from..=advance.ticks).find(differs) {
            Some(tick) if tick == advance.start_tick => {
                bail!("frame {tick} is not the state that it was to start from")
            }
            Some(tick) => bail!("frame {tick} differs from that of one unbroken run"),
            None => Ok(()),
        }
    }
}
