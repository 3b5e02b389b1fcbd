//! What users stored opens whole in every later release, and no file is harmed or passed in silence.

use jostle::Scenario;

use super::*;

/// Whether `written` has all that `stored` has.
fn holds(written: &Value, stored: &Value) -> bool {
    match (written, stored) {
        (_, Value::Object(fields)) => fields.iter().all(|(key, field)| key == "format" || holds(&written[key], field)),
        (Value::Array(own), Value::Array(items)) => {
            own.len() == items.len() && own.iter().zip(items).all(|(own, item)| holds(own, item))
        }
        _ => written == stored,
    }
}

/// Each folder holds files as the release that brought in that format wrote them. They never change.
#[test]
fn files_of_every_format_open_whole() {
    for folder in fs::read_dir(checkout().join("explorer/tests/formats")).unwrap().map(|entry| entry.unwrap().path()) {
        let [finding, scenario, run] = ["finding.json", "scenario.json", "run.json"].map(|name| folder.join(name));
        // A merge reads a record, and writes it again.
        let (desk, id) =
            (Desk::new(), serde_json::from_slice::<Value>(&fs::read(&run).unwrap()).unwrap()["id"].clone());
        desk.write(&format!("old/runs/{}.json", id.as_str().unwrap()), fs::read(&run).unwrap()).jostle("merge old");
        for (written, path) in [
            (serde_json::to_value(Finding::read(&finding).unwrap()), &finding),
            (serde_json::to_value(Scenario::read(&scenario).unwrap()), &scenario),
            (Ok(desk.records("reports").remove(0)), &run),
        ] {
            assert!(holds(&written.unwrap(), &serde_json::from_slice(&fs::read(path).unwrap()).unwrap()), "{path:?}");
        }
        Desk::new().write("old.json", fs::read(finding).unwrap()).jostle("replay old.json").is(1, "still fails");
    }
}

#[test]
fn a_newer_or_damaged_file_is_reported_and_left_alone_while_the_rest_replay() {
    for (text, cause) in [
        (r#"{"format": 99, "story": []}"#, "from a newer Jostle"),
        (r#"{"format": 1, "inv"#, "line 1"),
        ("{\n<<<<<<< HEAD\n=======\n>>>>>>> main\n}", "line 2 is a conflict marker"),
    ] {
        let desk = Desk::new();
        desk.jostle(PLANTED).is(1, "");
        desk.write("reports/findings/a.json", text);
        desk.jostle("replay reports --fault none").is(2, "a.json").is(2, cause).is(2, "passes");
        desk.jostle("mark known reports").is(2, cause);
        desk.jostle("report").is(2, "Failed: ").is(2, "a.json");
        assert_eq!(desk.read("reports/findings/a.json"), text);
    }
}

#[test]
fn a_finding_with_only_the_required_fields_replays_and_keeps_the_users_own() {
    let desk = Desk::new();
    let text = r#"{"format": 1, "invariant": "stuck", "tick": 5, "message": "It stuck.", "ticket": "AB-7", "id": 7, "scenario": {"engine": "arena", "ticks": 50, "events": [{"tick": 0, "do": "spawn", "kind": "knight", "at": [0, -5000]}]}}"#;
    desk.write("reports/findings/a.json", text).jostle("replay").is(0, "fixed");
    let stored: Value = serde_json::from_str(&desk.read("reports/findings/a.json")).unwrap();
    assert_eq!([&stored["ticket"], &stored["my_id"]], [&Value::from("AB-7"), &7.into()]);
}

#[test]
fn a_finding_says_when_it_is_replayed_on_other_data() {
    let desk = Desk::new();
    desk.write("wide/arena.json", r#"{"half_width": 9000}"#).jostle(&format!("{PLANTED} --data wide")).is(1, "");
    desk.jostle("replay reports").is(1, "still fails");
    desk.write("wide/arena.json", r#"{"half_width": 9001}"#).jostle("replay reports").is(1, "replayed with other data");
}

#[test]
fn a_folder_that_cannot_be_written_is_an_error() {
    Desk::new().write("taken", "").jostle("explore --reports taken/reports").is(2, "cannot write to");
}
