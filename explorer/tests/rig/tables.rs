//! Recordings as tables: CSV and the Jülich text format.

use std::io::Write;

use super::*;

const WORLD: &str = r#"{"name": "hall", "bounds": [0, 0, 20, 9], "kinds": {"person": {"radius": 0.2, "speed": 0.1}}}"#;
const JUMP: &str = "At tick 20, person #7 at (8, 2) has jumped 6.05";

/// Frame, id, x and y, sorted by id as trackers write them. Person 7 jumps.
fn rows() -> impl Iterator<Item = (u32, u32, f64, f64)> {
    [3, 7].into_iter().flat_map(|id| {
        (0..30).map(move |frame| {
            (
                frame,
                id,
                f64::from(100 + 5 * frame + if id == 7 && frame >= 20 { 600 } else { 0 }) / 100.0,
                f64::from(id % 5),
            )
        })
    })
}

fn csv() -> String {
    String::from("frame,id,x,y\n")
        + &String::from_iter(rows().map(|(frame, id, x, y)| format!("{frame},{id},{x},{y}\n")))
}

#[test]
fn every_spelling_of_a_table_gives_the_same_verdict() {
    let desk = Desk::new();
    desk.write("world.json", WORLD);
    let juelich = rows().map(|(frame, id, x, y)| format!("{id}\t{}  {:.1} {} 176\n", 4 * frame, 100.0 * x, 100.0 * y));
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(csv().as_bytes()).unwrap();
    for (name, content) in [
        ("plain.csv", csv().into_bytes()),
        ("plain.csv.gz", zipped.finish().unwrap()),
        (
            "sheet.csv",
            format!(
                "\u{feff}Monday\r\n\r\n{}",
                csv().to_uppercase().replace(',', ";").replace('.', ",").replace('\n', "\r\n")
            )
            .into(),
        ),
        (
            "wide.txt",
            format!("\u{feff}{}", csv().replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
        (
            "archive.txt",
            format!("# framerate: 80 fps\n# id frame x/cm y/cm z/cm\n{}", String::from_iter(juelich)).into(),
        ),
    ] {
        let said =
            desk.write(name, content).jostle(&format!("check {name}")).is(1, JUMP).is(1, "30 frames, 1 violation");
        assert!(said.out.lines().any(|line| line.contains("not exercised") && line.contains("phantom-push")), "{name}");
        desk.jostle(&format!("view {name} -o table.svg")).is(1, JUMP);
    }
}

#[test]
fn a_bad_table_gets_its_place_and_its_cause() {
    let desk = Desk::new();
    desk.write("a.csv", csv()).jostle("check a.csv").is(2, "write a.world.json, or give --world");
    desk.write("a.world.json", format!("{{\"world\": {WORLD}}}")).jostle("check a.csv").is(1, JUMP);
    for (row, error) in [
        ("4,9,near,1", "a.csv: line 62: `near` is not a number"),
        ("4.5,9,1,1", "line 62: the frame `4.5`"),
        ("4,9,1,5,2,5", "line 62: it has 6 fields"),
        ("4,7,1,1", "frame 4 has the id 7 twice"),
        ("4000000000,7,1,1", "spans more than"),
    ] {
        desk.write("a.csv", csv() + row).jostle("check a.csv").is(2, error);
    }
    desk.write("a.csv", csv().replace("frame", "when")).jostle("check a.csv").is(2, "the columns frame, id, x and y");
}
