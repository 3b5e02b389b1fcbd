//! A campaign covers every world, loses nothing when it is stopped, and merges in any order.

use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Duration;

use jostle::Record;

use super::*;

fn records(desk: &Desk) -> Vec<Record> {
    files_in(desk.path("reports/runs")).iter().map(|path| Record::read(path).unwrap()).collect()
}

/// A long campaign that has saved a finding and a checkpoint.
fn under_way(desk: &Desk) -> Child {
    let mut command = desk.command(&format!("{} campaign --fault no-separation --for 1h -j1", quoted(JOSTLE)));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    while desk.findings("reports").is_empty() || records(desk)[0].worlds.iter().all(|world| world.edges == 0) {
        assert!(child.try_wait().unwrap().is_none());
        sleep(Duration::from_millis(20));
    }
    child
}

#[test]
fn it_covers_every_world_flies_a_canary_and_says_what_it_left_out() {
    let desk = Desk::new();
    desk.jostle("campaign --edges 300 --seed 1")
        .is(0, "canary arena +no-separation: found")
        .is(0, "left out: the fuzz targets");
    assert_eq!(records(&desk)[0].worlds.iter().map(|world| world.edges).collect::<Vec<_>>(), [100; 3]);
    assert!(desk.findings("reports").is_empty() && !desk.findings("reports/canary").is_empty());
}

#[test]
fn after_a_kill_it_goes_on_from_its_checkpoint() {
    let desk = Desk::new();
    let mut child = under_way(&desk);
    child.kill().unwrap();
    // The pipe closes once every process of the run is gone.
    child.wait_with_output().unwrap();
    let killed = records(&desk).remove(0);
    assert!(!killed.complete);
    let edges = killed.worlds[0].edges + 50;
    desk.jostle(&format!("campaign --fault no-separation --edges {edges}")).is(1, "going on with the campaign");
    let [resumed] = &records(&desk)[..] else { panic!("a second record") };
    assert_eq!((resumed.seed, resumed.worlds[0].edges, resumed.complete), (killed.seed, edges, true));
}

#[cfg(unix)]
#[test]
fn sigterm_ends_it_with_a_complete_report() {
    let desk = Desk::new();
    let child = under_way(&desk);
    desk.run(&format!("sh -c 'kill {}'", child.id())).is(0, "");
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(1));
    assert!(records(&desk)[0].complete && desk.read("reports/index.html").contains("stacking"));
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
    for line in ["1 2 3 --reports a", "3 1 --reports b", "2 b 3 2 --reports c"] {
        desk.jostle(&format!("merge {line}")).is(0, "");
    }
    assert_eq!(desk.findings("a"), desk.findings("c"));
    let count = |reports| desk.findings(reports).iter().map(|finding| finding.count).sum::<u64>();
    assert_eq!(count("a"), count("1") + count("2") + count("3"));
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
    assert_eq!(records(&desk).len(), 2);
    assert!(desk.findings("reports").iter().any(|finding| finding.counts.len() == 2));
}
