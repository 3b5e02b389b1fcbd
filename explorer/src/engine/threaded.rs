//! An in-process engine on a thread of its own. A thread cannot be killed, so one that hangs is
//! left behind. This serves where the engine cannot be had as a program, as in a user's test.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel, sync_channel};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::frame::Frame;
use super::heartbeat::{HangDetector, Heartbeat};
use super::live::{Advance, Ending, Engine, EngineFactory, Watcher};
use super::world::World;

const FRAMES_AHEAD: usize = 16;
const POLL: Duration = Duration::from_millis(25);

type Task = Box<dyn FnOnce(&mut dyn Engine) + Send>;

pub(super) struct Threaded {
    factory: EngineFactory,
    timeout: Duration,
    world: Arc<World>,
    /// `None` after a hang, until the next run.
    worker: Option<Worker>,
    live_tick: Option<u32>,
}

struct Worker {
    tasks: Sender<Task>,
    heartbeat: Arc<Heartbeat>,
}

enum Answer {
    Frame(Frame),
    /// With the engine's live tick.
    Ending(Result<Ending>, Option<u32>),
}

impl Worker {
    fn start(factory: EngineFactory) -> Result<(Self, Arc<World>)> {
        let ((tasks, inbox), (started, greeting)) = (channel::<Task>(), channel());
        thread::spawn(move || match factory() {
            Ok(mut engine) => {
                started.send(Ok((engine.world().clone(), engine.heartbeat()))).ok();
                for task in inbox {
                    task(&mut *engine);
                }
            }
            Err(error) => _ = started.send(Err(error)),
        });
        let (world, heartbeat) = greeting.recv().context("the engine's thread did not start")??;
        Ok((Self { tasks, heartbeat: heartbeat.unwrap_or_default() }, world))
    }

    fn send(&self, advance: Advance) -> Receiver<Answer> {
        let (answers, inbox) = sync_channel(FRAMES_AHEAD);
        let Advance { start, start_tick, from, ticks, variant, save, .. } = advance;
        let (events, release) = (advance.events.to_vec(), advance.release.to_vec());
        // If the thread is gone, the closed channel says so.
        let _ = self.tasks.send(Box::new(move |engine| {
            let advance = Advance { start, start_tick, release: &release, events: &events, from, ticks, variant, save };
            let ending = engine.advance(advance, &mut |frame| match answers.send(Answer::Frame(frame.clone())) {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            });
            let _ = answers.send(Answer::Ending(ending, engine.live_tick()));
        }));
        inbox
    }
}

impl Threaded {
    pub fn start(factory: EngineFactory, timeout: Duration) -> Result<Self> {
        let (worker, world) = Worker::start(factory.clone())?;
        Ok(Self { factory, timeout, world, worker: Some(worker), live_tick: None })
    }
}

impl Engine for Threaded {
    fn world(&self) -> &Arc<World> {
        &self.world
    }

    fn advance(&mut self, advance: Advance, watch: Watcher) -> Result<Ending> {
        let worker = match self.worker.take() {
            Some(worker) => worker,
            None => Worker::start(self.factory.clone())?.0,
        };
        let answers = worker.send(advance);
        let (mut detector, mut is_watched) = (HangDetector::new(worker.heartbeat.clone(), self.timeout), true);
        self.live_tick = None;
        loop {
            match answers.recv_timeout(POLL) {
                Ok(Answer::Frame(frame)) => is_watched = is_watched && watch(&frame).is_continue(),
                Ok(Answer::Ending(ending, live_tick)) => {
                    self.worker = Some(worker);
                    self.live_tick = live_tick;
                    return Ok(ending?.seen_by(is_watched));
                }
                Err(RecvTimeoutError::Timeout) => {
                    if let Some(waited) = detector.check(POLL) {
                        return Ok(Ending::Hang(waited));
                    }
                }
                Err(RecvTimeoutError::Disconnected) => bail!("the engine's thread failed"),
            }
        }
    }

    fn live_tick(&self) -> Option<u32> {
        self.live_tick
    }
}
