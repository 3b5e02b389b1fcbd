//! Every run leaves pages and CI files, in which an engine's text stays text.

use super::*;

#[test]
fn a_run_writes_the_dashboard_junit_and_the_step_summary() {
    let desk = Desk::new();
    desk.command(&format!("{} {PLANTED}", quoted(JOSTLE))).env("GITHUB_STEP_SUMMARY", "step.md").output().unwrap();
    assert!(desk.read("reports/index.html").contains("Failed: 1 new finding"));
    assert_eq!(desk.read("step.md"), desk.read("reports/summary.md"));
    let xml = desk.read("reports/junit.xml");
    let stacking = xml.split("<testcase").find(|case| case.starts_with(" name=\"stacking\"")).unwrap();
    assert!(stacking.contains("<failure") && xml.matches("<failure").count() == 2, "`overlap` follows");
    desk.jostle("explore tanks --seed 1 --edges 10").is(0, "not exercised:");
    assert!(desk.read("reports/junit.xml").contains("<skipped message=\"not exercised\""));
}

#[test]
fn markup_in_names_stays_text() {
    let (desk, markup) = (Desk::new(), "</script><img src=x>]]>[a](b)|");
    desk.jostle(PLANTED).is(1, "");
    let id = files_in(desk.path("reports/findings"))[0].file_stem().unwrap().display().to_string();
    for file in [format!("reports/findings/{id}.json"), format!("reports/traces/{id}.jsonl")] {
        let text = desk.read(&file).replace("knight", markup).replace("\"arena\"", &format!("{markup:?}"));
        desk.write(&file, text.replace("\"a\"", &format!("\"a{markup}\"")).replace("[\"no-separation\"]", "[]"));
    }
    desk.jostle("report").is(1, "Failed");
    for file in ["index.html", "junit.xml", "summary.md", &format!("pages/{id}.html"), &format!("pages/{id}.svg")] {
        let text = desk.read(&format!("reports/{file}"));
        assert!(text.contains("&lt;img") && !text.contains("<img src=x"), "{file}");
    }
    assert!(!desk.read("reports/summary.md").contains("[a](b)"));
}

#[test]
fn a_scenario_a_trace_and_a_finding_can_be_viewed() {
    let desk = Desk::new();
    desk.jostle(PLANTED).is(1, "");
    desk.write("found.json", fs::read(&files_in(desk.path("reports/findings"))[0]).unwrap());
    desk.write("scene.json", serde_json::to_string(&desk.findings("reports")[0].scenario).unwrap());
    desk.write("trace.jsonl", desk.jostle("run found.json").is(1, "stacking").out);
    desk.jostle("view scene.json").is(0, "scene.html");
    desk.jostle("view trace.jsonl").is(1, "trace.html");
    desk.jostle("view found.json -o found.svg").is(0, "found.svg");
    assert!(desk.read("scene.html").contains("No invariant broke") && desk.read("trace.html").contains("✗ stacking"));
    assert!(desk.read("found.svg").contains("knight a"));
}

#[test]
fn without_a_debugger_it_says_how_to_get_one() {
    let desk = Desk::new();
    desk.jostle(PLANTED).is(1, "");
    desk.jostle("replay reports --debug --debugger no-such-debugger").is(2, "apt install gdb");
}

#[test]
fn a_picture_shows_the_evidence_of_each_check() {
    let desk = Desk::new();
    for (fault, words) in [
        ("eject-into-river", "turns, left and right"),
        ("stale-route", "a shorter way"),
        ("stale-blocker", "a body stood here until tick"),
        ("unswept-dash", "dash-clear broke here"),
        ("floor-rounding", "off in the mirrored run"),
        ("floor-hole", "From the side"),
        ("low-door", "no way to exit"),
    ] {
        desk.write("shown.json", fs::read(checkout().join(format!("explorer/tests/faults/{fault}.json"))).unwrap());
        desk.jostle("view shown.json -o shown.svg").is(0, "");
        let picture = desk.read("shown.svg");
        assert!(picture.contains(words) && picture.contains("at fault") && !picture.contains("var("), "{fault}");
    }
    desk.jostle("view shown.json -o shown.png").is(2, "a page (.html) or a picture (.svg)");
}
