//! An in-process engine on a thread of its own. A thread cannot be killed, so one that hangs is
//! left behind. This serves where the engine cannot be had as a program, as in a user's test.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel, sync_channel};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::source::Start;
use super::{Ending, Engine, Frame, Request, Variant, Watcher, World};
use crate::scenario::Event;

const FRAMES_AHEAD: usize = 16;

type Order = Box<dyn FnOnce(&mut dyn Engine) + Send>;

pub(super) struct Threaded {
    start: Start,
    timeout: Duration,
    world: Arc<World>,
    /// `None` after a hang, until the next run.
    orders: Option<Sender<Order>>,
}

enum Answer {
    Frame(Frame),
    Ending(Result<Ending>),
}

fn spawn(start: Start) -> Sender<Order> {
    let (orders, inbox) = channel::<Order>();
    thread::spawn(move || start().map(|mut engine| inbox.iter().for_each(|order| order(&mut *engine))));
    orders
}

fn ask(
    orders: &Sender<Order>,
    events: Vec<Event>,
    ticks: u32,
    from: u32,
    variant: Option<Variant>,
) -> Receiver<Answer> {
    let (answers, inbox) = sync_channel(FRAMES_AHEAD);
    // If the thread is gone, the closed channel says so.
    let _ = orders.send(Box::new(move |engine| {
        let request = Request { from, variant, ..Request::new("", &events, ticks) };
        let ending = engine.play(request, &mut |frame| match answers.send(Answer::Frame(frame.clone())) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        });
        let _ = answers.send(Answer::Ending(ending));
    }));
    inbox
}

impl Threaded {
    pub fn start(start: Start, timeout: Duration) -> Result<Self> {
        Ok(Self { world: start()?.world().clone(), orders: None, start, timeout })
    }
}

impl Engine for Threaded {
    fn world(&self) -> &Arc<World> {
        &self.world
    }

    fn play(&mut self, request: Request, watch: Watcher) -> Result<Ending> {
        let orders = self.orders.take().unwrap_or_else(|| spawn(self.start.clone()));
        let answers = ask(&orders, request.events.into(), request.ticks, request.from, request.variant);
        let mut is_watched = true;
        let ending = loop {
            match answers.recv_timeout(request.timeout(self.timeout)) {
                Ok(Answer::Frame(frame)) => is_watched = is_watched && watch(&frame).is_continue(),
                Ok(Answer::Ending(ending)) => {
                    self.orders = Some(orders);
                    break ending.context("the engine's thread failed")?;
                }
                Err(RecvTimeoutError::Timeout) => break Ending::Hang(self.timeout.as_secs_f64()),
                Err(RecvTimeoutError::Disconnected) => bail!("the engine's thread did not start"),
            }
        };
        Ok(if is_watched { ending } else { Ending::Finished })
    }
}
