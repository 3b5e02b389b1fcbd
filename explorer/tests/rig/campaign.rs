//! A campaign covers every world, loses nothing when it is stopped, and merges in any order.

use std::process::{Child, Stdio};

use super::*;

const LONG: &str = "campaign arena --fault no-separation --edges 9000 -j1";

fn edges(record: &Value) -> Vec<u64> {
    record["worlds"].as_array().unwrap().iter().map(|world| world["edges"].as_u64().unwrap()).collect()
}

/// A campaign that has saved a finding and a checkpoint.
fn under_way(desk: &Desk) -> Child {
    let mut command = desk.command(&format!("{} {LONG}", quoted(JOSTLE)));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| {
        assert!(child.try_wait().unwrap().is_none());
        !desk.findings("reports").is_empty() && edges(&desk.records("reports")[0]).iter().any(|&edges| edges > 0)
    });
    child
}

#[test]
fn it_covers_every_world_finds_a_canary_and_says_what_it_left_out() {
    let desk = Desk::new();
    desk.jostle("campaign --edges 300 --seed 1")
        .is(0, "canary arena +no-separation: found")
        .is(0, "left out: the fuzz targets");
    assert_eq!(edges(&desk.records("reports")[0]), [75; 4]);
    assert!(desk.findings("reports").is_empty() && !desk.findings("reports/canary").is_empty());
}

#[test]
fn after_a_kill_it_goes_on_from_its_checkpoint() {
    let desk = Desk::new();
    let mut child = under_way(&desk);
    child.kill().unwrap();
    // The pipe closes once every process of the run is gone.
    child.wait_with_output().unwrap();
    let killed = desk.records("reports").remove(0);
    assert_eq!(killed["complete"], false);
    desk.jostle("report").is(2, "did not finish");
    let other = desk.jostle("campaign arena --fault no-separation --edges 100").is(1, "");
    assert!(!other.err.contains("going on"));
    desk.jostle(LONG).is(1, "going on with the campaign");
    let [resumed, _] = &desk.records("reports")[..] else { panic!("a third record") };
    assert_eq!((&resumed["seed"], edges(resumed), &resumed["complete"]), (&killed["seed"], vec![9000], &true.into()));
}

#[cfg(unix)]
#[test]
fn sigterm_ends_it_with_a_report_and_the_same_command_goes_on() {
    let desk = Desk::new();
    let child = under_way(&desk);
    desk.run(&format!("sh -c 'kill {}'", child.id())).is(0, "");
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(1));
    assert!(
        desk.read("reports/index.html").contains("cut short") && desk.read("reports/index.html").contains("stacking")
    );
    desk.jostle(LONG).is(1, "going on with the campaign");
    assert!(!desk.read("reports/index.html").contains("cut short"));
}

#[test]
fn shards_merge_the_same_in_any_order_and_any_number_of_times() {
    let desk = Desk::new();
    for shard in 1..=3 {
        desk.jostle(&format!(
            "explore --fault no-separation,unswept-push --seed 1 --edges 300 --shard {shard}/3 --reports {shard}"
        ))
        .is(1, "");
    }
    assert_ne!(desk.findings("1")[0].scenario, desk.findings("2")[0].scenario);
    desk.jostle("merge 1 2 3 --reports a").is(1, "new finding");
    desk.jostle("merge 3 1 --reports b").is(2, "shard 2/3 is missing");
    desk.jostle("merge 2 b 3 2 --reports c").is(1, "new finding");
    assert_eq!(desk.findings("a"), desk.findings("c"));
    assert_eq!(desk.records("c").len(), 3);
}

#[test]
fn two_runs_may_share_a_folder() {
    let desk = Desk::new();
    std::thread::scope(|scope| {
        for seed in 1..=2 {
            let desk = &desk;
            scope.spawn(move || {
                desk.jostle(&format!("campaign --fault no-separation --seed {seed} --edges 300")).is(1, "")
            });
        }
    });
    assert_eq!(desk.records("reports").len(), 2);
    assert_eq!(desk.findings("reports").len(), 1);
}
