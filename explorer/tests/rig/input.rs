//! Files as people save them give the same result as clean ones. Bad ones name the place and the cause.

use std::io::Read;
use std::process::Stdio;

use jostle::capacity::{MAX_BYTES, MAX_EVENTS, MAX_TICKS, MAX_VALUES};

use super::*;

const SPAWN: &str =
    r#"{"tick": 0, "do": "spawn", "kind": "mega_minion", "team": 0, "at": [2000, -5000], "name": "zoë b"}"#;
const PUSH: &str = r#"{"tick": 25, "do": "push", "body": "zoë b", "by": [0, 1500]}"#;

fn scenario(events: &[&str]) -> String {
    format!("{{\"engine\": \"arena\", \"ticks\": 40, \"events\": [\n{}\n]}}\n", events.join(",\n"))
}

fn as_saved(text: &str) -> [String; 4] {
    [
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        format!("\n{}", text.replace('\n', "\n\n")),
        text.trim_end().into(),
    ]
}

fn trace(desk: &Desk) -> String {
    desk.write("clean.json", scenario(&[SPAWN, PUSH])).jostle("run clean.json").is(0, "forced").out
}

#[test]
fn a_scenario_may_be_saved_and_spelt_in_any_usual_way() {
    let (desk, clean) = (Desk::new(), scenario(&[SPAWN, PUSH]));
    let spellings = [
        ("mega_minion", "Mega Minion"),
        ("mega_minion", "mega-minion"),
        ("25", "25.0"),
        ("2000", "2e3"),
        ("arena", "Arena"),
        ("spawn", "SPAWN"),
    ];
    let respelt = spellings.map(|(old, new)| clean.replace(old, new));
    let wanted = trace(&desk);
    for text in as_saved(&clean).into_iter().chain(respelt).chain([scenario(&[PUSH, SPAWN])]) {
        assert_eq!(desk.write("my scène.json", &text).jostle("run 'my scène.json'").is(0, "").out, wanted, "{text}");
    }
}

#[test]
fn a_bad_scenario_names_the_place_and_the_nearest_name() {
    let (desk, clean) = (Desk::new(), scenario(&[SPAWN, PUSH]));
    for (old, new, message) in [
        ("]}\n", "", "line"),
        ("mega_minion", "mega_minon", "events[0]: unknown kind `mega_minon`; the nearest is `mega_minion`"),
        ("\"team\"", "\"taem\"", "the nearest is `team`"),
        ("push", "psuh", "the nearest is `push`"),
        ("\"body\": \"zoë b\"", "\"body\": \"zoe b\"", "events[1]: unknown body `zoe b`; the nearest is `zoë b`"),
        ("2000", "2000000", "events[0]: (2000000, -5000) is far outside the world"),
        ("25", "40", "events[1]: tick 40 is too late"),
        ("25", "2.5", "events[1].tick"),
        (PUSH, SPAWN, "events[1]: a second body is named `zoë b`"),
        ("arena", "arean", "the nearest is `arena`"),
    ] {
        desk.write("bad.json", clean.replace(old, new)).jostle("run bad.json").is(2, "bad.json").is(2, message);
    }
}

#[test]
fn a_trace_may_be_saved_in_any_usual_way() {
    let desk = Desk::new();
    let clean = trace(&desk);
    let wanted = desk.write("t.jsonl", &clean).jostle("check t.jsonl --json").is(0, "\"frames\": 41").out;
    let others = [
        clean.replace("\"tick\":7,", "\"tick\":7.0,"),
        clean.replace("\"kind\":\"mega_minion\"", "\"kind\":\"Mega Minion\""),
        clean.replace('\n', "\nloading…\n"),
    ];
    for text in as_saved(&clean).into_iter().chain(others) {
        assert_eq!(desk.write("t.jsonl", text).jostle("check t.jsonl --json").out, wanted);
    }
}

#[test]
fn a_trace_with_a_gap_a_repeat_or_a_cut_end_says_so() {
    let desk = Desk::new();
    let clean = trace(&desk);
    desk.write("t.jsonl", clean.replace("\"tick\":7,", "\"tick\":8,"))
        .jostle("check t.jsonl")
        .is(2, "t.jsonl: line 9: tick 7 is missing");
    desk.write("t.jsonl", clean.replace("\"tick\":7,", "\"tick\":6,"))
        .jostle("check t.jsonl")
        .is(2, "tick 6 is repeated");
    desk.write("t.jsonl", &clean[..clean.len() - 20])
        .jostle("check t.jsonl")
        .is(0, "line 42 was cut short")
        .is(0, "40 frames");
    desk.write("t.jsonl", clean.lines().next().unwrap()).jostle("check t.jsonl").is(2, "nothing was checked");
}

#[test]
fn a_frame_behind_log_text_and_a_near_miss_in_the_world_line_are_refused() {
    let desk = Desk::new();
    let clean = trace(&desk);
    desk.write("t.jsonl", clean.replace("{\"tick\":40,", "INFO:root:{\"tick\":40,"))
        .jostle("check t.jsonl")
        .is(2, "line 42: frame 40 is behind other text");
    desk.write("t.jsonl", clean.replace("\"solids\"", "\"Solids\""))
        .jostle("check t.jsonl")
        .is(2, "unknown field `Solids`; the nearest is `solids`");
}

#[test]
fn limits_may_be_saved_in_any_usual_way_and_a_slip_is_named() {
    let desk = Desk::new();
    desk.write("t.jsonl", trace(&desk));
    for text in as_saved("{\n\"Phantom Push\": {\"speeds\": 0.5}\n}\n") {
        desk.write("limits.json", text).jostle("check t.jsonl --limits limits.json").is(1, "phantom-push:");
    }
    for (text, nearest) in [(r#"{"overlpa": false}"#, "`overlap`"), (r#"{"overlap": {"tciks": 5}}"#, "`ticks`")] {
        desk.write("limits.json", text)
            .jostle("check t.jsonl --limits limits.json")
            .is(2, "limits.json")
            .is(2, nearest);
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let desk = Desk::new();
    let removal = r#"{"tick": 0, "do": "remove", "body": "left0"}"#;
    for text in [
        format!("{{\"ticks\": {}}}", MAX_TICKS + 1),
        scenario(&vec![removal; MAX_EVENTS + 1]),
        " ".repeat(MAX_BYTES + 1),
    ] {
        desk.write("huge.json", text).jostle("run huge.json").is(2, "over the limit");
    }
    desk.write("pile.json", scenario(&[r#"{"tick": 0, "do": "spawn", "kind": "knight", "at": [0, 5000]}"#; 5000]))
        .jostle("run pile.json")
        .is(2, "pairs");
    desk.jostle("check huge.json").is(2, "a line is over the limit");
    let clean = trace(&desk);
    let world = clean.lines().next().unwrap();
    let deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
    desk.write("t.jsonl", format!("{world}\n{{\"tick\": 0, \"bodies\": [], \"events\": {deep}}}\n"))
        .jostle("check t.jsonl")
        .is(2, "recursion limit");
    desk.write(
        "t.jsonl",
        format!("{world}\n{{\"tick\": 0, \"bodies\": [], \"events\": [{}0]}}\n", "0,".repeat(MAX_VALUES)),
    );
    desk.jostle("check t.jsonl").is(2, "values");
    for (count, cause) in [(100_001, "bodies"), (5000, "pairs")] {
        let bodies: Vec<_> =
            (0..count).map(|id| format!(r#"{{"id": {id}, "kind": "knight", "at": [0, 5000]}}"#)).collect();
        desk.write("t.jsonl", format!("{world}\n{{\"tick\": 0, \"bodies\": [{}]}}\n", bodies.join(",")));
        desk.jostle("check t.jsonl").is(2, "over the limit").is(2, cause);
    }
}

#[test]
fn a_closed_pipe_is_quiet() {
    let desk = Desk::new();
    let mut command =
        desk.write("long.json", r#"{"ticks": 9000}"#).command(&format!("{} run long.json", quoted(JOSTLE)));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn every_command_has_an_example() {
    let desk = Desk::new();
    let help = desk.jostle("--help").out;
    let commands =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = commands.filter(|&command| command != "help").collect();
    assert!(commands.contains(&"completions"));
    for command in commands {
        desk.jostle(&format!("{command} --help")).is(0, "Example").is(0, &format!("jostle {command} "));
    }
}
