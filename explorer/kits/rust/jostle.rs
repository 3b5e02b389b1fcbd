//! Jostle's kit for Rust: the engine's end of the protocol. It is one file, with no dependencies.
//!
//! The crate `jostle` tests an engine in its own process instead, which is faster.
#![allow(dead_code)]

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, BufRead, Write as _};
use std::iter::Peekable;
use std::str::Chars;

const FLUSH_BYTES: usize = 1 << 16;

/// One run of your engine, from frame 0.
pub trait Run: Sized {
    /// Applies one event, and says whether it was taken.
    fn apply(&mut self, event: &Event) -> bool;

    /// Plays one tick. False if the game was already over.
    fn step(&mut self) -> bool;

    /// Adds the bodies, and any margins.
    fn show(&self, frame: &mut Frame);

    /// A copy makes the search faster, and is tested by `restore`.
    fn snapshot(&self) -> Option<Self> {
        None
    }

    /// Stores the bodies in another order, for the check `order`, and says whether it can.
    fn reorder(&mut self) -> bool {
        false
    }
}

/// Text that it does not have is empty.
pub struct Event<'a> {
    /// `spawn`, `remove`, `push`, `goto`, `steer` or `act`.
    pub verb: &'a str,
    /// The name of the body that it makes or acts on.
    pub body: &'a str,
    pub kind: &'a str,
    pub action: &'a str,
    pub team: u32,
    /// Its `at`, `to`, `by` or `toward`.
    pub point: [f64; 3],
    pub value: f64,
}

#[derive(Default)]
pub struct Frame {
    bodies: String,
    margins: String,
}

impl Frame {
    /// Begins a body, at two or three coordinates.
    pub fn body(&mut self, id: i64, kind: &str, at: &[f64]) -> &mut Self {
        let before = if self.bodies.is_empty() { "" } else { "}," };
        _ = write!(self.bodies, "{before}{{\"id\":{id}");
        self.text("kind", kind).point("at", at)
    }

    /// Gives the last body a field: `name`, `state` or `layer`. Empty text is left out.
    pub fn text(&mut self, field: &str, text: &str) -> &mut Self {
        if !text.is_empty() {
            _ = write!(self.bodies, ",\"{field}\":");
            write_text(&mut self.bodies, text);
        }
        self
    }

    /// The same: `team`, `hp`, `angle`, `radius` or `speed`.
    pub fn number(&mut self, field: &str, number: f64) -> &mut Self {
        _ = write!(self.bodies, ",\"{field}\":{number:?}");
        self
    }

    /// The same: `goal`.
    pub fn point(&mut self, field: &str, point: &[f64]) -> &mut Self {
        _ = write!(self.bodies, ",\"{field}\":{point:?}");
        self
    }

    /// One of your own invariants, which is broken when negative.
    pub fn margin(&mut self, name: &str, margin: f64) {
        self.margins.extend((!self.margins.is_empty()).then_some(','));
        write_text(&mut self.margins, name);
        _ = write!(self.margins, ":{margin:?}");
    }
}

fn write_text(output: &mut String, text: &str) {
    output.push('"');
    for letter in text.chars() {
        match letter {
            '\0'..='\x1f' | '"' | '\\' => _ = write!(output, "\\u{:04x}", u32::from(letter)),
            _ => output.push(letter),
        }
    }
    output.push('"');
}

/// It reads only what Jostle sends, so it need not check the JSON. The items of a list have empty keys.
#[derive(Default)]
struct Json {
    text: String,
    items: Vec<(String, Json)>,
}

impl Json {
    fn read(input: &mut Peekable<Chars>) -> Self {
        let skip = |input: &mut Peekable<Chars>| while input.next_if(|&own| " \t\r,:".contains(own)).is_some() {};
        let mut json = Self::default();
        skip(input);
        if let Some(open) = input.next_if(|&own| own == '[' || own == '{') {
            skip(input);
            while input.next_if(|&own| own == ']' || own == '}').is_none() && input.peek().is_some() {
                let key = if open == '{' { Self::read(input).text } else { String::new() };
                json.items.push((key, Self::read(input)));
                skip(input);
            }
        } else if input.next_if_eq(&'"').is_some() {
            while let Some(letter) = input.next().filter(|&own| own != '"') {
                json.text.extend(if letter == '\\' { unescape(input) } else { Some(letter) });
            }
        } else {
            json.text.extend(std::iter::from_fn(|| input.next_if(|&own| !",]} ".contains(own))));
        }
        json
    }

    fn get(&self, keys: &[&str]) -> Option<&Self> {
        self.items.iter().find(|item| keys.contains(&item.0.as_str())).map(|item| &item.1)
    }

    fn text(&self, keys: &[&str]) -> &str {
        self.get(keys).map_or("", |own| &own.text)
    }

    fn number(&self, key: &str) -> f64 {
        self.text(&[key]).parse().unwrap_or(0.0)
    }

    fn list(&self, keys: &[&str]) -> impl Iterator<Item = &Self> {
        self.get(keys).into_iter().flat_map(|list| &list.items).map(|item| &item.1)
    }

    fn to_event(&self) -> Event<'_> {
        let mut coordinates = self.list(&["at", "to", "by", "toward"]).flat_map(|own| own.text.parse());
        Event {
            verb: self.text(&["do"]),
            body: self.text(&["body", "name"]),
            kind: self.text(&["kind"]),
            action: self.text(&["action"]),
            team: self.number("team") as u32,
            point: [(); 3].map(|()| coordinates.next().unwrap_or(0.0)),
            value: self.number("value"),
        }
    }
}

fn unescape(input: &mut Peekable<Chars>) -> Option<char> {
    match input.next()? {
        'u' => char::from_u32(u32::from_str_radix(&String::from_iter(input.take(4)), 16).ok()?),
        letter => "ntrbf".find(letter).map_or(Some(letter), |place| "\n\t\r\x08\x0c".chars().nth(place)),
    }
}

/// What the engine prints goes to the log, since the kit writes only whole lines, and starts on a line of its own.
fn flush(lines: &mut String) -> io::Result<()> {
    let mut output = io::stdout().lock();
    write!(output, "\n{}", std::mem::take(lines)).and_then(|()| output.flush())
}

/// Answers Jostle until it has no more requests. `world` is a JSON object, and `start` makes frame 0 of a new run.
pub fn serve<R: Run>(world: &str, start: impl Fn() -> R) -> io::Result<()> {
    let (mut first, mut live, mut saved) = (start(), None, BTreeMap::<String, R>::new());
    let (has_snapshots, fields) =
        (first.snapshot().is_some(), world.trim().replacen('{', "", 1).replace(['\n', '\r'], " "));
    let variants: Vec<_> =
        [has_snapshots.then_some("restore"), first.reorder().then_some("order")].into_iter().flatten().collect();
    flush(&mut format!(
        "{{\"world\":{{\"resumes\":true,\"snapshots\":{has_snapshots},\"variants\":{variants:?},{fields}}}\n"
    ))?;
    for line in io::stdin().lock().lines() {
        let (request, mut lines) = (Json::read(&mut line?.chars().peekable()), String::new());
        let run = match request.text(&["load"]) {
            _ if request.items.is_empty() => continue,
            _ if request.text(&["resume"]) == "true" => live.take(),
            "" => Some(start()),
            number => saved.get(number).and_then(R::snapshot),
        };
        for number in request.list(&["drop"]) {
            saved.remove(&number.text);
        }
        let last =
            if run.is_some() { "{\"end\":true}\n" } else { "{\"error\":\"there is no such state to go on from\"}\n" };
        live = run.map(|run| play(run, &request, &mut lines)).transpose()?.flatten();
        saved.extend(request.get(&["save"]).and_then(|number| Some((number.text.clone(), live.as_ref()?.snapshot()?))));
        flush(&mut (lines + last))?;
    }
    Ok(())
}

/// Gives the run at its last frame, or `None` if the game ended early.
fn play<R: Run>(mut run: R, request: &Json, lines: &mut String) -> io::Result<Option<R>> {
    let [from, last] = ["from", "ticks"].map(|key| request.number(key) as u32);
    let goes_on = request.text(&["resume"]) == "true" || request.get(&["load"]).is_some();
    let (mut events, mut refused) = (request.list(&["events"]).enumerate().peekable(), Vec::new());
    for tick in if goes_on { from } else { 0 }..=last {
        if tick >= from {
            let mut frame = Frame::default();
            run.show(&mut frame);
            let (Frame { bodies, margins }, end) = (&frame, if frame.bodies.is_empty() { "" } else { "}" });
            _ = writeln!(
                lines,
                "{{\"tick\":{tick},\"refused\":{refused:?},\"margins\":{{{margins}}},\"bodies\":[{bodies}{end}]}}"
            );
        }
        if tick == last {
            break;
        } else if lines.len() > FLUSH_BYTES {
            flush(lines)?;
        }
        match request.text(&["variant"]) {
            "restore" => run = run.snapshot().unwrap_or(run),
            "order" => _ = run.reorder(),
            _ => {}
        }
        refused.clear();
        while let Some((place, event)) = events.next_if(|(_, event)| event.number("tick") == f64::from(tick)) {
            refused.extend((!run.apply(&event.to_event())).then_some(place));
        }
        if !run.step() {
            return Ok(None);
        }
    }
    Ok(Some(run))
}
