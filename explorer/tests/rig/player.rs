//! A search for a player finds the slips of a level, each at its place, and says what it covered.

use serde_json::json;

use super::*;

/// A yard of 24 by 12 m with a high wall. `cuts` are strips across it that have no floor, and a patch mends all of
/// each but its last metres.
fn yard(cuts: &[[i32; 2]], more: &[[i32; 6]], regions: &Value) -> String {
    let ends: Vec<_> = [0].into_iter().chain(cuts.as_flattened().iter().copied()).chain([24_000]).collect();
    let floors = ends.chunks(2).map(|ends| [ends[0], -200, 0, ends[1], 0, 12_000]);
    let patches = cuts.iter().map(|&[left, right]| [left, -200, 0, right, 0, 10_500]);
    let walls =
        [[-300, -300, 0, 12_300], [24_000, -300, 24_300, 12_300], [0, -300, 24_000, 0], [0, 12_000, 24_000, 12_300]];
    let walls = walls.map(|[x0, z0, x1, z1]| [x0, -3000, z0, x1, 6000, z1]);
    let brushes = floors.chain(patches).chain(walls).chain(more.iter().copied()).map(|own| json!({"box": own}));
    json!({
        "bounds": [-2000, -8000, -2000, 26_000, 9000, 14_000],
        "starts": [[12_000, 0, 2000]],
        "lifts": [],
        "regions": regions,
        "brushes": brushes.collect::<Vec<_>>(),
    })
    .to_string()
}

impl Desk {
    fn explore_yard(&self, level: String, more: &str) -> Said {
        self.write("yard/walker.json", level).jostle(&format!("explore walker --data yard --seed 1 {more}"))
    }

    fn invariants(&self) -> Vec<String> {
        self.findings("reports").iter().map(|finding| finding.violation.invariant.to_string()).collect()
    }
}

#[test]
fn a_sound_level_passes_with_all_its_ground_reached() {
    let desk = Desk::new();
    let said = desk.explore_yard(yard(&[], &[], &json!([])), "--edges 3000").is(0, "100");
    assert!(said.out.contains("ground"), "{}", said.out);
    desk.assert_outputs_agree(&said);
}

#[test]
fn two_holes_are_two_short_findings_and_each_is_mended_alone() {
    let (desk, holes) = (Desk::new(), [[3000, 4500], [19_000, 20_500]]);
    desk.explore_yard(yard(&holes, &[], &json!([])), "--edges 3000").is(1, "2 findings");
    assert_eq!(desk.invariants(), ["fell"; 2]);
    assert!(desk.findings("reports").iter().all(|finding| finding.scenario.events.len() <= 3));
    desk.write("yard/walker.json", yard(&holes[..1], &[], &json!([])));
    desk.jostle("replay --data yard").is(1, "1 passes");
}

#[test]
fn a_pit_is_a_trap_unless_it_has_a_step_or_is_fatal() {
    let (pit, step) = ([4000, -2200, 10_500, 8000, -2000, 12_000], [4000, -2000, 10_500, 5000, -1000, 12_000]);
    let sides = [[3800, 10_300, 4000, 12_000], [8000, 10_300, 8200, 12_000], [4000, 10_300, 8000, 10_500]];
    let pit = [&[pit], &sides.map(|[x0, z0, x1, z1]| [x0, -2200, z0, x1, -200, z1])[..]].concat();
    let explore = |desk: &Desk, brushes: &[_], regions| {
        desk.explore_yard(yard(&[[4000, 8000]], brushes, &regions), "--edges 3000")
    };
    let desk = Desk::new();
    explore(&desk, &pit, json!([])).is(1, "1 finding");
    assert_eq!(desk.invariants(), ["trapped"]);
    explore(&Desk::new(), &[&pit[..], &[step]].concat(), json!([])).is(0, "0 findings");
    let lava = json!([{"name": "lava", "box": [4000, -2000, 10_500, 8000, -500, 12_000], "expect": "fatal"}]);
    explore(&Desk::new(), &pit, lava).is(0, "0 findings");
}

#[test]
fn a_region_is_unreached_only_once_the_search_has_run_out_of_places() {
    let goal = json!([{"name": "exit", "box": [21_000, 0, 0, 24_000, 2000, 12_000], "expect": "reached"}]);
    let (desk, wall) = (Desk::new(), [[20_000, 0, 0, 20_200, 6000, 12_000]]);
    desk.explore_yard(yard(&[], &wall, &goal), "--edges 20").is(0, "not yet reached");
    desk.explore_yard(yard(&[], &wall, &goal), "--edges 20000").is(1, "unreached");
    desk.write("yard/walker.json", yard(&[], &[], &goal));
    desk.jostle("replay --data yard").is(1, "1 finding: 1 passes");
}

#[test]
fn a_search_branches_from_a_playthrough() {
    let steer = json!({"tick": 0, "do": "steer", "body": "p1", "toward": [-8250, 0, 9250]});
    let level = yard(&[[3000, 4500], [19_000, 20_500]], &[], &json!([]));
    let desk = Desk::new();
    desk.write("walk.json", json!({"engine": "walker", "ticks": 200, "events": [steer]}).to_string());
    desk.explore_yard(level, "--edges 100 --first --from walk.json").is(1, "fell");
    let first = serde_json::to_value(&desk.findings("reports")[0].scenario.events[0]).unwrap();
    assert_eq!(first, steer);
}

#[test]
fn jobs_do_not_change_the_findings_of_a_level() {
    let desk = Desk::new();
    let ids = |jobs: u32| {
        let faults = "floor-hole,seam-leak,deep-pit";
        desk.jostle(&format!("explore walker --fault {faults} --seed 3 --edges 6000 -j{jobs} --reports {jobs}"))
            .is(1, "");
        desk.findings(&jobs.to_string()).into_iter().map(|finding| finding.id).collect::<Vec<_>>()
    };
    assert_eq!(ids(1), ids(3));
}

#[test]
fn the_low_end_of_a_steep_slope_is_no_step_to_snag_on() {
    let steer = |(tick, toward): (u32, [i32; 3])| json!({"tick": tick, "do": "steer", "body": "p1", "toward": toward});
    let events =
        [(0, [88, 0, -47]), (64, [95, 0, -32]), (108, [89, 0, -45]), (162, [70, 0, -71]), (215, [-570, 0, 30443])]
            .map(steer);
    let desk = Desk::new();
    desk.write("walk.json", json!({"engine": "walker", "ticks": 420, "events": events}).to_string());
    desk.jostle("run walk.json").is(0, "15600]");
}
