//! The engine's end of the protocol.

use std::io::{BufRead, Write};
use std::ops::ControlFlow;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::json;

use super::{Ending, Engine, Request, Source, Variant, World, line};
use crate::scenario::{Event, Name, json, number};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a scenario")]
struct Order {
    engine: Option<Name>,
    #[serde(deserialize_with = "number::whole")]
    ticks: u32,
    #[serde(default)]
    events: Vec<Event>,
    #[serde(default, deserialize_with = "number::whole")]
    from: u32,
    variant: Option<Variant>,
}

impl Order {
    fn parse(bytes: &[u8], world: &World) -> Result<Self> {
        let mut order: Self = json::parse(bytes)?;
        let name = order.engine.as_ref().unwrap_or(&world.name);
        ensure!(name.eq_ignore_ascii_case(&world.name), "engine: this is `{}`, not `{name}`", world.name);
        world.admit_events(order.ticks, &mut order.events)?;
        order.events.sort_by_key(|event| event.tick);
        Ok(order)
    }
}

impl Source {
    /// Speaks the engine protocol: answers each line of `input` until it ends. A bad line gets an error line.
    pub fn serve(&self, input: impl BufRead, output: impl Write) -> Result<()> {
        serve(&mut *self.start()?, input, output)
    }
}

fn serve(engine: &mut dyn Engine, mut input: impl BufRead, mut output: impl Write) -> Result<()> {
    let (world, mut bytes) = (engine.world().clone(), Vec::new());
    line::write_world(&mut output, &world)?;
    output.flush()?;
    while line::read(&mut input, &mut bytes)? {
        if bytes.trim_ascii().is_empty() {
            continue;
        }
        let last_line = match Order::parse(&bytes, &world) {
            Err(error) => json!({"error": format!("{error:#}")}),
            Ok(Order { ticks, events, from, variant, .. }) => {
                let mut written = Ok(());
                let request = Request { from, variant, ..Request::new(&world.name, &events, ticks) };
                let ending = engine.play(request, &mut |frame| {
                    written = line::write(&mut output, frame);
                    if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
                })?;
                written?;
                if let Ending::Crash(crash) = ending { json!({"error": crash.text}) } else { json!({"end": true}) }
            }
        };
        line::write(&mut output, &last_line)?;
        output.flush()?;
    }
    Ok(())
}
