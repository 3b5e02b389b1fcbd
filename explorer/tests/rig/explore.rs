//! A search finds planted faults, shrinks them, and gives the same findings on any number of jobs.

use super::*;

#[test]
fn planted_faults_are_found_shrunk_and_replayed() {
    for (fault, invariant) in
        [("no-separation", "stacking"), ("bridge-dither", "detour"), ("unswept-push", "clip-through")]
    {
        let desk = Desk::new();
        desk.jostle(&format!("explore --fault {fault} --seed 1 --edges 2500")).is(1, "jostle replay reports/findings/");
        let is_it = |finding: &Finding| {
            let shown = serde_json::to_value(finding).unwrap();
            let mut examples = shown["related"].as_array().into_iter().flatten().chain([&shown]);
            examples
                .any(|own| own["invariant"] == invariant && own["scenario"]["events"].as_array().unwrap().len() <= 4)
        };
        assert!(desk.findings("reports").iter().any(is_it), "{fault}");
        desk.jostle("replay reports/findings").is(1, "still fails");
        desk.jostle("replay reports/findings --fault none").is(0, "passes");
        desk.jostle("replay").is(2, "left out as planted");
    }
}

#[test]
fn every_planted_fault_has_a_scenario_that_fails_only_with_it() {
    let (desk, folder) = (Desk::new(), checkout().join("explorer/tests/faults"));
    let listed: Value = serde_json::from_str(&desk.jostle("list faults --json").out).unwrap();
    for fault in listed["faults"].as_array().unwrap().iter().map(|fault| fault["name"].as_str().unwrap()) {
        desk.write("shown.json", fs::read(folder.join(format!("{fault}.json"))).unwrap());
        assert_eq!(Finding::read(desk.path("shown.json")).unwrap().engine.faults, [fault]);
        desk.jostle("replay shown.json").is(1, "still fails");
        desk.jostle("replay shown.json --fault none").is(0, "passes");
    }
}

#[test]
fn the_built_in_worlds_are_clean() {
    for (world, edges) in [("arena", 1500), ("tanks", 1000), ("snake", 300), ("walker", 8000)] {
        Desk::new().jostle(&format!("explore {world} --seed 1 --edges {edges}")).is(0, "0 findings");
    }
}

#[test]
fn every_mended_failure_stays_mended() {
    let desk = Desk::new();
    let paths = files_in(checkout().join("reports/findings"));
    for path in &paths {
        desk.write(&format!("reports/findings/{}", path.file_name().unwrap().display()), fs::read(path).unwrap());
    }
    desk.jostle("replay").is(0, &format!("{0} findings: {0} fixed", paths.len()));
}

#[test]
fn the_long_way_out_of_a_wedge_by_the_river_is_no_detour() {
    for (x, y) in [(3400, 2630), (-6600, 2673)] {
        let spawn = |kind, y| serde_json::json!({"tick": 0, "do": "spawn", "kind": kind, "team": 1, "at": [x, y]});
        let events = [spawn("knight", 1200), spawn("tombstone", y)];
        let scenario = serde_json::json!({"engine": "arena", "ticks": 150, "events": events});
        Desk::new().write("wedge.json", scenario.to_string()).jostle("run wedge.json").is(0, "");
    }
}

#[test]
fn jobs_do_not_change_the_findings() {
    let desk = Desk::new();
    for jobs in [1, 3] {
        desk.jostle(&format!(
            "explore --fault parity-only,unswept-push --seed 5 --edges 1500 -j{jobs} --reports {jobs}"
        ))
        .is(1, "");
    }
    assert!(desk.findings("1").len() > 1);
    assert_eq!(desk.findings("1"), desk.findings("3"));
}

#[test]
fn no_event_of_a_finding_can_go() {
    let desk = Desk::new();
    desk.jostle("explore --fault parity-only --seed 2 --edges 600").is(1, "");
    for finding in desk.findings("reports") {
        for place in 0..finding.scenario.events.len() {
            let mut less = finding.scenario.clone();
            let gone = serde_json::to_value(less.events.remove(place)).unwrap();
            less.events
                .retain(|event| gone["do"] != "spawn" || serde_json::to_value(event).unwrap()["body"] != gone["name"]);
            let said = desk
                .write("less.json", serde_json::to_string(&less).unwrap())
                .jostle("run less.json --fault parity-only");
            assert!(said.status < 2, "{}", said.err);
            assert!(!said.err.contains(&format!("{}:", finding.violation.invariant)), "{less:?}");
        }
    }
}

#[test]
fn the_same_bug_is_found_through_the_protocol() {
    let (desk, engine) = (Desk::new(), quoted(&format!("{} serve arena --fault no-separation", quoted(JOSTLE))));
    desk.jostle(PLANTED).is(1, "stacking");
    desk.jostle(&format!("explore --exec {engine} --seed 1 --edges 300 --first -j1 --reports outside")).is(1, "--exec");
    assert_eq!(desk.findings("outside")[0].violation.cause, desk.findings("reports")[0].violation.cause);
    desk.jostle("replay --reports outside").is(2, "give that with --exec");
    desk.jostle(&format!("replay --reports outside --exec {engine}")).is(1, "still fails");
}

#[test]
fn a_run_that_checked_nothing_is_no_pass() {
    Desk::new().jostle("explore --edges 0").is(2, "nothing was checked");
}

#[test]
fn a_known_finding_does_not_fail_a_run() {
    let desk = Desk::new();
    desk.jostle("explore --fault no-separation --seed 1 --edges 300").is(1, "");
    desk.jostle("mark known reports").is(0, "is known");
    desk.jostle("explore --fault no-separation --seed 1 --edges 300").is(0, "known stacking");
    desk.jostle("replay reports").is(0, "(known)");
}
