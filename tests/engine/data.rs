//! Users' data changes the arena, and bad data is refused with its file, place and cause.

use super::*;

const UNITS: &str = "cards_stats_characters.json";
const WISP: &str = r#"[{"name": "MarshWisp", "collision_radius": 400, "speed": 75, "hitpoints_per_level": [10, 20]}]"#;
const NO_BUILDINGS: &str = "cards_stats_building.json";

fn load_units(text: &str) -> Result<std::sync::Arc<Rules>, String> {
    let folder = folder_with(UNITS, text);
    fs::write(folder.path().join(NO_BUILDINGS), "[]").unwrap();
    Rules::load(folder.path()).map_err(|error| error.to_string())
}

#[test]
fn a_table_gives_kinds_with_interpolated_speeds_and_the_last_level() {
    let rules = load_units(WISP).unwrap();
    let wisp = rules.kind(rules.kind_named("marsh_wisp").unwrap());
    assert_eq!((wisp.speed, wisp.hp, wisp.radius), (37, 20, 400));
}

#[test]
fn a_table_as_an_editor_saves_it_is_the_same_data() {
    let saved = format!("\u{feff}\r\n{}\r\n", WISP.replace("400", "400.0").replace(", ", ",\r\n"));
    assert_eq!(load_units(&saved).unwrap().fingerprint(), load_units(WISP).unwrap().fingerprint());
    assert_ne!(load_units(&WISP.replace("400", "401")).unwrap().fingerprint(), load_units(WISP).unwrap().fingerprint());
}

#[test]
fn what_is_left_out_is_listed() {
    let rules = load_units(r#"[{"name": "Mist", "hitpoints_per_level": [1], "charge_range": 300}]"#).unwrap();
    let notes = rules.notes().join("\n");
    assert!(notes.contains("no radius: mist") && notes.contains("charging"), "{notes}");
}

#[test]
fn a_bad_row_is_named() {
    for (old, new, cause) in [
        ("400", "4000000000", "outside the range"),
        ("collision", "colision", "did you mean `collision_radius`"),
        ("75", "7.5", "whole number"),
    ] {
        let error = load_units(&WISP.replace(old, new)).unwrap_err();
        assert!(error.contains(UNITS) && error.contains("row 1 (marsh_wisp)") && error.contains(cause), "{error}");
    }
}

#[test]
fn troops_find_the_bridge_of_another_layout() {
    let layout = r#"{"half_width": 20000, "bridges": [{"x": -15000, "width": 3000}]}"#;
    let mut arena = Arena::new(Rules::load(folder_with("arena.json", layout).path()).unwrap());
    let goblin = spawn(&mut arena, "goblin", 0, [5000, -3000]);
    let crossing = life(&arena, goblin, 600).iter().map(Body::at).find(|at| at.y > 0).unwrap();
    assert!((-16500..=-13500).contains(&crossing.x));
}

#[test]
fn a_layout_that_would_overflow_is_refused() {
    let error = Rules::load(folder_with("arena.json", r#"{"half_width": 2000000000}"#).path()).unwrap_err();
    assert!(error.to_string().contains("arena.json: half_width: 2000000000 is outside the range"), "{error}");
}
