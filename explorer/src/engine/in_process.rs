//! An engine written in Rust, run in the rig's own process.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once};

use anyhow::{Result, anyhow};

use super::{Crash, Ending, Engine, Frame, Request, Snapshot, Variant, Watcher, World};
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
    last: Option<S>,
}

impl<S: Simulation> InProcess<S> {
    pub fn new(start: Arc<dyn Fn() -> S + Send + Sync>) -> Result<Self> {
        let world = catch(|| {
            let mut simulation = start();
            let variants =
                [(Variant::Restore, simulation.snapshot().is_some()), (Variant::Order, simulation.reorder())];
            let variants = variants.into_iter().filter_map(|(variant, can)| can.then_some(variant)).collect();
            World { variants, ..simulation.world() }
        });
        let world = world.map_err(|text| anyhow!("the engine panicked as it started: {text}"))?;
        world.validate()?;
        Ok(Self { start, world: Arc::new(world), frame: Frame::default(), last: None })
    }

    fn run(&mut self, request: Request, watch: Watcher) -> Ending {
        let resumed = request.resume.and_then(|snapshot| snapshot.downcast_ref::<S>()?.snapshot());
        let mut tick = if resumed.is_some() { request.from } else { 0 };
        let simulation = self.last.insert(resumed.unwrap_or_else(|| (self.start)()));
        let mut next_event = request.events.partition_point(|event| event.tick < tick);
        self.frame.refused.clear();
        self.frame.bodies.clear();
        loop {
            if tick >= request.from {
                self.frame.tick = tick;
                self.frame.margins.clear();
                self.frame.set_events(leading_to(&request.events[..next_event], tick));
                if tick == request.from {
                    simulation.show(&mut self.frame)
                } else {
                    simulation.show_again(&mut self.frame)
                }
                IN_ENGINE.set(false);
                let has_seen_enough = watch(&self.frame).is_break();
                IN_ENGINE.set(true);
                tick = if has_seen_enough { request.ticks } else { tick };
            }
            if simulation.is_over() {
                return Ending::Over;
            } else if tick >= request.ticks {
                return Ending::Finished;
            }
            match request.variant {
                Some(Variant::Restore) => simulation.snapshot().into_iter().for_each(|copy| *simulation = copy),
                Some(Variant::Order) => _ = simulation.reorder(),
                None => {}
            }
            self.frame.refused.clear();
            while let Some(event) = request.events.get(next_event).filter(|event| event.tick == tick) {
                self.frame.refused.extend((!simulation.apply(&event.action)).then_some(next_event));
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

    fn play(&mut self, request: Request, watch: Watcher) -> Result<Ending> {
        Ok(catch(|| self.run(request, watch)).unwrap_or_else(|text| Ending::Crash(Crash { how: "panicked", text })))
    }

    fn take_snapshot(&mut self) -> Option<Snapshot> {
        let last = self.last.take().filter(|_| self.world.variants.contains(&Variant::Restore))?;
        Some(Box::new(last))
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
