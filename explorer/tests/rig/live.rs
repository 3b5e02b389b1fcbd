//! An engine that resumes or keeps snapshots is spared the replays, and one that loses or spoils them is found out.

use jostle::capacity::MAX_SNAPSHOTS;

use super::*;

fn figure(desk: &Desk, name: &str) -> f64 {
    desk.records("reports").last().unwrap()["worlds"][0][name].as_f64().unwrap_or(0.0)
}

#[test]
fn each_promise_saves_ticks() {
    let played_for_each_new = |promise: &str| {
        let desk = Desk::new();
        desk.jostle(&format!("doctor {}", ghosts(promise))).is(0, "0 faults");
        desk.jostle(&format!("explore -j1 --seed 1 --edges 2000 {}", ghosts(promise))).is(0, "");
        figure(&desk, "played_ticks") / figure(&desk, "ticks")
    };
    let [nothing, resumes, snapshots] = ["", "resumes", "snapshots"].map(played_for_each_new);
    assert!(nothing > resumes && resumes > snapshots && snapshots <= 1.4, "{nothing}, {resumes}, {snapshots}");
}

#[test]
fn jobs_and_the_way_of_connecting_do_not_change_the_findings() {
    let (desk, engine) = (Desk::new(), ghosts("west=1 east=8 resumes snapshots"));
    for options in ["-j1 --reports a", "-j3 --listen --reports b"] {
        desk.jostle(&format!("explore --seed 1 --edges 600 {options} {engine}")).is(1, "2 new findings");
    }
    assert_eq!(desk.findings("a"), desk.findings("b"));
}

#[test]
fn a_lost_process_is_recovered_by_replay() {
    let [steady, dying] = ["snapshots resumes", "snapshots resumes dies=150"].map(|engine| {
        let desk = Desk::new();
        desk.explore(engine, "").is(0, "0 findings");
        ["ticks", "lost_processes"].map(|name| figure(&desk, name))
    });
    assert!(steady[0] == dying[0] && steady[1] == 0.0 && dying[1] > 0.0, "{steady:?}, {dying:?}");
}

#[test]
fn a_bad_snapshot_is_a_restore_finding_that_replays() {
    let desk = Desk::new();
    desk.jostle(&format!("doctor {}", ghosts("snapshots forgets"))).is(1, "`load`");
    desk.explore("snapshots forgets", "").is(1, "new restore").is(1, "1 new finding");
    desk.replay("snapshots forgets").is(1, "still fails");
    desk.replay("snapshots").is(0, "fixed");
}

#[test]
fn a_large_tree_keeps_no_more_snapshots_than_the_bound() {
    // The engine saves its new one before it is told to drop the oldest.
    let engine = ghosts(&format!("snapshots holds={}", MAX_SNAPSHOTS + 2));
    Desk::new().jostle(&format!("explore -j1 --seed 1 --edges 2100 {engine}")).is(0, "0 findings");
}

#[test]
fn serve_resumes_loads_and_gives_deltas_that_equal_whole_frames() {
    let source = jostle::Catalog::built_in().open("arena", &Default::default()).unwrap();
    let serve = |requests: &[&str]| {
        let mut answer = Vec::new();
        source.serve(requests.join("\n").as_bytes(), &mut answer).unwrap();
        String::from_utf8(answer).unwrap()
    };
    let last_frame = |answer: String| answer.lines().nth_back(1).unwrap().to_owned();
    let spawn = r#""events": [{"tick": 0, "do": "spawn", "kind": "knight", "at": [0, -5000]}]"#;
    let (whole, saved) = (format!(r#"{{"ticks": 60, {spawn}}}"#), format!(r#"{{"ticks": 30, "save": 7, {spawn}}}"#));
    let [resumed, loaded] = [r#"{"from": 30, "ticks": 60, "resume": true}"#, r#"{"from": 30, "ticks": 60, "load": 7}"#];
    assert_eq!(last_frame(serve(&[&saved, resumed])), last_frame(serve(&[&whole])));
    assert_eq!(last_frame(serve(&[&saved, resumed, loaded])), last_frame(serve(&[&whole])));
    assert!(serve(&[&saved, r#"{"ticks": 0, "drop": [7]}"#, loaded]).contains(r#"{"error":"there is no snapshot 7"}"#));

    let (desk, deltas) = (Desk::new(), serve(&[&whole.replace("\"ticks\"", "\"deltas\": true, \"ticks\"")]));
    assert!(deltas.len() < serve(&[&whole]).len() / 4);
    let judged = |trace: String| desk.write("t.jsonl", trace).jostle("check t.jsonl --json").is(0, "").out;
    assert_eq!(judged(deltas), judged(serve(&[&whole])));
}
