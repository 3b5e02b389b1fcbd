//! The manual's commands run, its code is the example's, its links lead somewhere and its schemas are today's.
//!
//! A block marked `sh` is run, with a small budget. One marked `bash` needs other programs, and is left to CI.

use super::*;

/// Each fenced block's info string and text.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(checkout().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs
        .chain([checkout().join("README.md")])
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn run_as_shown(desk: &Desk, line: &str) {
    let (command, comment) = line.split_once('#').unwrap_or((line, ""));
    let (command, output) = command.split_once('>').unwrap_or((command, "output"));
    let mut words = shlex::split(command).unwrap();
    if let Some(place) = words.iter().position(|word| word == "--for") {
        words.splice(place..place + 2, ["--edges".into(), "150".into()]);
    }
    assert_eq!(words.remove(0), "jostle");
    desk.write(output.trim(), desk.jostle(&words.join(" ")).is(comment.contains("exits 1").into(), "").out);
}

#[test]
fn the_commands_run() {
    for (_, page) in pages() {
        let desk = Desk::new();
        for (info, text) in blocks(&page) {
            match info.split_once(' ') {
                Some((_, file)) => _ = desk.write(file, text),
                None if info == "sh" => text.lines().for_each(|line| run_as_shown(&desk, line)),
                None => {}
            }
        }
    }
}

#[test]
fn the_guides_adapter_is_the_example_and_has_a_finding() {
    let [guide, code] = ["docs/own-engine.md", "explorer/examples/crowd.rs"]
        .map(|path| fs::read_to_string(checkout().join(path)).unwrap());
    assert!(code.contains(blocks(&guide).find(|block| block.0 == "rust").unwrap().1));
    Desk::new().run(&format!("{} explore --seed 0 --edges 200", example("crowd"))).is(1, "new stacking, 2 events");
}

#[test]
fn the_links_lead_somewhere() {
    for (path, page) in pages() {
        for link in page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            assert!(link.starts_with("https:") || path.with_file_name(link).exists(), "{path:?}: {link}");
        }
    }
}

#[test]
fn the_published_schemas_are_those_of_the_types() {
    for name in ["scenario", "world", "frame", "limits", "finding", "run"] {
        let published = fs::read_to_string(checkout().join(format!("docs/schemas/{name}.json"))).unwrap();
        assert!(Desk::new().jostle(&format!("schema {name}")).out == published, "run `jostle schema {name}` again");
    }
}
