//! An engine written in Rust, run in the rig's own process.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once};

use anyhow::{Context, Result, anyhow, ensure};
use rustc_hash::FxHashMap;

use super::frame::Frame;
use super::heartbeat::Heartbeat;
use super::live::{Advance, Crash, Ending, Engine, SnapshotId, Start, Watcher};
use super::world::{Variant, World};
use crate::scenario::{Action, leading_to};

/// A game or crowd simulator, as Jostle drives it. A value is one run, from frame 0.
pub trait Simulation: Sized + 'static {
    /// The ground, the kinds of body and the events that it takes.
    fn world(&self) -> World;

    /// Applies one event, and says whether it was taken.
    fn apply(&mut self, action: &Action) -> bool;

    /// Plays one tick.
    fn step(&mut self);

    /// Adds the bodies to an empty frame, and the margins of any invariants of your own.
    fn show(&self, frame: &mut Frame);

    /// Like `show`, but `frame` still has the bodies of the tick before. Override it to change them in
    /// place, if building frames is a large part of your tick.
    fn show_again(&self, frame: &mut Frame) {
        frame.bodies.clear();
        self.show(frame);
    }

    /// A copy that goes on exactly as this does, usually `Some(self.clone())`. It makes the search
    /// quicker and turns on `restore`. Without it, Jostle replays the events to get back to a state.
    fn snapshot(&self) -> Option<Self> {
        None
    }

    /// Stores the bodies in another order and returns true, if their order is meant not to matter.
    /// This turns on `order`.
    fn reorder(&mut self) -> bool {
        false
    }

    /// Whether the game has ended, so that no more steps may be played.
    fn is_over(&self) -> bool {
        false
    }
}

pub(super) struct InProcess<S> {
    start: Arc<dyn Fn() -> S + Send + Sync>,
    world: Arc<World>,
    frame: Frame,
    /// Each state comes with its tick.
    live: Option<(S, u32)>,
    snapshots: FxHashMap<SnapshotId, (S, u32)>,
    heartbeat: Arc<Heartbeat>,
}

impl<S: Simulation> InProcess<S> {
    pub fn new(start: Arc<dyn Fn() -> S + Send + Sync>) -> Result<Self> {
        let world = catch(|| {
            let mut simulation = start();
            let snapshots = simulation.snapshot().is_some();
            let variants = [snapshots.then_some(Variant::Restore), simulation.reorder().then_some(Variant::Order)];
            World { variants: variants.into_iter().flatten().collect(), resumes: true, snapshots, ..simulation.world() }
        });
        let mut world = world.map_err(|text| anyhow!("the engine panicked as it started: {text}"))?;
        world.complete(std::path::Path::new(""))?;
        Ok(Self {
            start,
            world: Arc::new(world),
            frame: Frame::default(),
            live: None,
            snapshots: FxHashMap::default(),
            heartbeat: Arc::default(),
        })
    }

    fn starting_state(&mut self, advance: Advance) -> Result<S> {
        let live = self.live.take();
        let (simulation, tick) = match advance.start {
            Start::Reset => ((self.start)(), 0),
            Start::Resume => live.context("there is no run to resume")?,
            Start::Load(id) => {
                let (saved, tick) = self.snapshots.get(&id).with_context(|| format!("there is no snapshot {id}"))?;
                (saved.snapshot().context("the engine gave a snapshot before, and gives none now")?, *tick)
            }
        };
        ensure!(tick == advance.start_tick, "from: the state is of tick {tick}, not {}", advance.start_tick);
        Ok(simulation)
    }

    fn run(&mut self, advance: Advance, watch: Watcher) -> Result<Ending> {
        let simulation = self.starting_state(advance);
        for id in advance.release {
            self.snapshots.remove(id);
        }
        let mut simulation = simulation?;
        let (tick, has_seen_enough) = self.play(&mut simulation, advance, watch);
        let ending = if simulation.is_over() { Ending::Over } else { Ending::Finished };
        if tick == advance.ticks || has_seen_enough {
            if let Some(id) = advance.save {
                self.snapshots.extend(simulation.snapshot().map(|copy| (id, (copy, tick))));
            }
            self.live = Some((simulation, tick));
        }
        Ok(ending)
    }

    /// Gives the tick that it stopped at, and whether the watcher stopped it.
    fn play(&mut self, simulation: &mut S, advance: Advance, watch: Watcher) -> (u32, bool) {
        let Advance { start_tick: mut tick, events, from, ticks, variant, .. } = advance;
        let (frame, mut next_event) = (&mut self.frame, 0);
        frame.refused.clear();
        frame.bodies.clear();
        loop {
            if tick >= from {
                frame.tick = tick;
                frame.margins.clear();
                frame.details.clear();
                frame.set_events(leading_to(&events[..next_event], tick));
                if tick == from {
                    simulation.show(frame)
                } else {
                    simulation.show_again(frame)
                }
                IN_ENGINE.set(false);
                self.heartbeat.beat(false);
                let has_seen_enough = watch(frame).is_break();
                IN_ENGINE.set(true);
                if has_seen_enough {
                    return (tick, true);
                }
            }
            self.heartbeat.beat(true);
            if tick >= ticks || simulation.is_over() {
                return (tick, false);
            }
            match variant {
                Some(Variant::Restore) => {
                    if let Some(copy) = simulation.snapshot() {
                        *simulation = copy;
                    }
                }
                Some(Variant::Order) => _ = simulation.reorder(),
                None => {}
            }
            frame.refused.clear();
            while let Some(event) = events.get(next_event).filter(|event| event.tick == tick) {
                if !simulation.apply(&event.action) {
                    frame.refused.push(next_event);
                }
                next_event += 1;
            }
            simulation.step();
            tick += 1;
        }
    }
}

impl<S: Simulation> Engine for InProcess<S> {
    fn world(&self) -> &Arc<World> {
        &self.world
    }

    fn advance(&mut self, advance: Advance, watch: Watcher) -> Result<Ending> {
        self.heartbeat.beat(true);
        let ending = catch(|| self.run(advance, watch));
        self.heartbeat.beat(false);
        ending.unwrap_or_else(|text| Ok(Ending::Crash(Crash { how: "panicked", text })))
    }

    fn live_tick(&self) -> Option<u32> {
        self.live.as_ref().map(|(_, tick)| *tick)
    }

    fn heartbeat(&self) -> Option<Arc<Heartbeat>> {
        Some(self.heartbeat.clone())
    }
}

thread_local! {
    static IN_ENGINE: Cell<bool> = const { Cell::new(false) };
    static PANIC: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Turns a panic in the engine into its message, unprinted. A panic in the rig stays a panic.
fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let other_panics = panic::take_hook();
        panic::set_hook(Box::new(move |info| match (IN_ENGINE.get(), info.location()) {
            (true, Some(place)) => {
                let (text, file, line) = (info.payload_as_str().unwrap_or("no message"), place.file(), place.line());
                PANIC.set(Some(format!("{text}, at {file}:{line}")));
            }
            _ => other_panics(info),
        }));
    });
    IN_ENGINE.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    let was_in_engine = IN_ENGINE.replace(false);
    result.map_err(|payload| match was_in_engine {
        true => PANIC.take().unwrap_or_else(|| "on another thread".into()),
        false => panic::resume_unwind(payload),
    })
}
