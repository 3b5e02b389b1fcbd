//! Whatever an engine does, in the rig's process or in its own, becomes a finding and the run goes on.

use super::*;

const BUDGET: &str = "--seed 1 --edges 40 --timeout 200ms -j1";

fn served(vice: &str) -> String {
    format!("--exec {}", quoted(&format!("{} serve {vice}", example("unruly"))))
}

fn assert_found(vice: &str, invariant: &str) {
    let desk = Desk::new();
    let first = if vice == "hangs" { "--first" } else { "" };
    desk.run(&format!("{} explore {vice} {BUDGET} {first} --reports inside", example("unruly"))).is(1, invariant);
    desk.jostle(&format!("explore {} {BUDGET} {first} --reports outside", served(vice))).is(1, invariant);
    for reports in ["inside", "outside"] {
        let shown: Vec<_> = desk
            .findings(reports)
            .iter()
            .map(|finding| (finding.violation.invariant.to_string(), finding.scenario.events.len()))
            .collect();
        assert_eq!(shown, [(invariant.to_owned(), 2)], "{reports}");
    }
    desk.jostle(&format!("replay --reports outside {} --timeout 200ms", served(vice))).is(1, "still fails");
}

macro_rules! vices {
    ($($vice:ident $invariant:literal,)*) => {$(
        #[test]
        fn $vice() {
            assert_found(stringify!($vice), $invariant);
        }
    )*};
}

vices! {
    panics "crash",
    aborts "crash",
    hangs "hang",
    drifts "determinism",
    leans "mirror",
    forgets "restore",
    sorts "order",
    overdraws "solvent",
}

#[test]
fn a_steady_engine_holds_every_check_across_runs() {
    Desk::new()
        .jostle(&format!("explore {} {BUDGET}", served("none")))
        .is(0, "crash, hang, determinism, mirror, restore, order");
}

#[test]
fn chatter_is_logged() {
    let desk = Desk::new();
    desk.jostle(&format!("explore {} {BUDGET}", served("chatters"))).is(0, "0 findings");
    assert!(desk.read("reports/engine.log").contains("the birds are restless"));
}

#[test]
fn an_engine_that_does_not_start_is_trouble() {
    let desk = Desk::new();
    desk.jostle("explore --exec no-such-engine").is(2, "cannot start `no-such-engine`");
    desk.jostle(&format!("explore --exec {}", quoted(&format!("{} list", quoted(JOSTLE)))))
        .is(2, "before it printed a world line");
}

#[test]
fn a_kind_that_is_not_declared_is_the_adapters_mistake_and_no_crash() {
    let desk = Desk::new();
    desk.explore("kind=ghoul", "").is(2, "unknown kind `ghoul`; the nearest is `ghost`");
    assert!(desk.findings("reports").is_empty());
}

#[test]
fn the_doctor_says_what_is_wrong_with_an_adapter() {
    let desk = Desk::new();
    desk.jostle(&format!("doctor {}", served("nameless"))).is(1, "does not carry the event's `name`");
    for engine in [&served("none"), "arena", "tanks", "snake"] {
        desk.jostle(&format!("doctor {engine}")).is(0, "0 faults");
    }
}

#[test]
fn proposed_limits_pass_the_good_trace_and_no_more() {
    let desk = Desk::new();
    let trace = |ticks| {
        let world =
            r#"{"world": {"name": "hall", "bounds": [0, 0, 9, 9], "kinds": {"guest": {"radius": 1, "speed": 1}}}}"#;
        let bodies = r#"[{"id": 1, "kind": "guest", "at": [4, 4]}, {"id": 2, "kind": "guest", "at": [5, 4]}]"#;
        (0..400).fold(format!("{world}\n"), |text, tick| {
            text + &format!("{{\"tick\": {tick}, \"bodies\": {}}}\n", if tick < ticks { bodies } else { "[]" })
        })
    };
    desk.write("good.jsonl", trace(100)).write("bad.jsonl", trace(300)).jostle("check good.jsonl").is(1, "overlap");
    desk.write("limits.json", desk.jostle("limits good.jsonl").is(0, "overlap").out);
    desk.jostle("check good.jsonl --limits limits.json").is(0, "0 violations");
    desk.jostle("check bad.jsonl --limits limits.json").is(1, "overlap");
}
