//! A team's ordinary weeks: whatever happens to its findings and its runs, the verdict is never green when it is red.

#[cfg(unix)]
use std::process::{Child, Stdio};

use jostle::Status;

use super::*;

impl Desk {
    /// Finds a bug, and marks it known.
    fn accept(&self, bug: &str) -> &Self {
        self.explore(bug, "").is(1, "new finding");
        self.assert_outputs_agree(&self.jostle("mark known reports/findings").is(0, "is known"));
        self
    }

    fn statuses(&self) -> Vec<Status> {
        self.findings("reports").iter().map(|finding| finding.status).collect()
    }

    fn tracked(&self) -> Vec<Vec<u8>> {
        files_in(self.path("reports/findings")).iter().map(|path| fs::read(path).unwrap()).collect()
    }

    fn copy_findings(&self, from: &str, to: &str) {
        for path in files_in(self.path(from).join("findings")) {
            self.write(&format!("{to}/findings/{}", path.file_name().unwrap().display()), fs::read(path).unwrap());
        }
    }

    /// A long run, once its engine has started.
    #[cfg(unix)]
    fn start(&self, prefix: &str, command: &str, arguments: &str) -> Child {
        let engine = ghosts(&format!("{arguments} pid=engine.pid"));
        let mut command = self.command(&format!("{prefix} {} {command} -j1 --for 1h {engine}", quoted(JOSTLE)));
        let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        wait_until(|| self.path("engine.pid").exists() && !self.read("engine.pid").is_empty());
        child
    }

    #[cfg(unix)]
    fn edges_so_far(&self) -> u64 {
        self.records("reports").last().and_then(|record| record["worlds"][0]["edges"].as_u64()).unwrap_or(0)
    }

    #[cfg(unix)]
    fn signal(&self, name: &str, processes: &str) -> Said {
        self.run(&format!("sh -c 'kill -{name} {processes}'"))
    }
}

#[test]
fn a_finding_says_where_it_happens() {
    let desk = Desk::new();
    desk.explore("west=1", "--seed 2").is(1, "Only within 3 of the left edge");
    assert_eq!(desk.statuses(), [Status::New]);
}

#[test]
fn a_known_bug_stays_quiet_on_other_seeds_and_no_tracked_file_changes() {
    let desk = Desk::new();
    let before = desk.accept("west=1").tracked();
    for seed in 2..8 {
        desk.explore("west=1", &format!("--seed {seed}")).is(0, "apart from 1 known finding");
    }
    assert!(desk.tracked() == before);
}

#[test]
fn a_known_bug_hides_neither_another_nor_a_much_worse_one() {
    Desk::new().accept("west=1").explore("west=1 east=8", "").is(1, "1 new finding");
    Desk::new().accept("west=1").explore("west=9", "").is(1, "new finding");
}

#[test]
fn a_fixed_bug_that_comes_back_fails_beside_a_known_one() {
    let desk = Desk::new();
    desk.explore("east=8", "").is(1, "");
    desk.replay("").is(0, "1 fixed");
    desk.accept("west=1").replay("west=1 east=8").is(1, "came back");
}

#[test]
fn luck_never_mends_a_flaky_finding() {
    let desk = Desk::new();
    desk.explore("rare=0.002", "").is(1, "flaky");
    for _ in 0..3 {
        desk.replay("").is(1, "did not come back");
        desk.jostle("mark new reports").is(1, "flaky");
    }
    desk.jostle(&format!("replay reports --waive {}", ghosts(""))).is(0, "fixed");
}

#[test]
fn nothing_is_fixed_unless_its_scenario_really_ran() {
    let desk = Desk::new();
    desk.explore("west=1", "").is(1, "");
    for (engine, cause) in [("refuses=spawn", "did not take"), ("still", "nobody moved"), ("name=new", "was skipped")] {
        desk.assert_outputs_agree(&desk.replay(engine).is(2, cause));
        assert_eq!(desk.statuses(), [Status::New]);
    }
}

#[test]
fn looser_limits_leave_a_finding_its_own() {
    let desk = Desk::new();
    desk.explore("west=1", "").is(1, "");
    desk.write("loose.json", r#"{"teleport": {"radii": 3}, "phantom-push": false}"#);
    desk.explore("west=1 east=8", "--limits loose.json").is(1, "");
    desk.replay("west=1").is(1, "1 fixed, 1 still fails");
}

#[test]
fn a_replay_that_crashes_fails_every_output() {
    let desk = Desk::new();
    desk.assert_outputs_agree(&desk.accept("west=1").replay("crashes").is(1, "crash"));
}

#[test]
fn a_renamed_file_in_a_subfolder_is_still_that_finding() {
    let desk = Desk::new();
    let old = files_in(desk.accept("west=1").path("reports/findings")).remove(0);
    desk.write("reports/findings/accepted/ticket 7.json", fs::read(&old).unwrap());
    fs::remove_file(old).unwrap();
    desk.explore("west=1", "--seed 2").is(0, "1 known finding");
    assert!(desk.tracked().is_empty());
}

#[test]
fn a_stale_shard_undoes_neither_known_nor_fixed() {
    let desk = Desk::new();
    desk.explore("west=1", "--reports shard").is(1, "");
    desk.assert_outputs_agree(&desk.jostle("merge shard").is(1, "1 new finding"));
    desk.jostle("mark known reports").is(0, "");
    desk.jostle("merge shard").is(0, "1 known finding");
    desk.replay("").is(0, "1 fixed");
    desk.jostle("merge shard").is(0, "");
    assert_eq!(desk.statuses(), [Status::Fixed]);
    desk.explore("west=1", "--seed 2 --reports later").is(1, "");
    desk.jostle("merge later").is(1, "1 new finding");
}

#[test]
fn a_merge_makes_no_new_bug_known() {
    let desk = Desk::new();
    desk.accept("west=1").copy_findings("reports", "shard");
    desk.jostle(&format!("campaign -j1 --seed 3 --edges 300 --reports shard {}", ghosts("east=8"))).is(1, "");
    desk.jostle("merge shard").is(1, "1 new finding");
    desk.replay("east=8").is(1, "still fails");
}

#[test]
fn a_search_that_moved_nobody_is_no_pass() {
    let desk = Desk::new();
    desk.assert_outputs_agree(&desk.explore("refuses=goto", "").is(2, "moved nobody"));
}

#[test]
fn an_output_that_cannot_be_written_is_no_pass() {
    let desk = Desk::new();
    desk.write("reports/junit.xml/taken", "").explore("", "").is(2, "junit.xml");
    assert!(desk.read("reports/summary.md").contains("Failed"));
}

#[test]
fn a_bug_on_one_tick_of_every_run_hides_no_slower_one() {
    let desk = Desk::new();
    desk.jostle(&format!("explore -j1 --seed 1 --edges 600 {}", ghosts("alarm=94 bog")))
        .is(1, "new stuck")
        .is(1, "new alarm");
}

#[test]
fn state_that_leaks_between_scenarios_breaks_determinism() {
    let said = Desk::new().explore("leaks", "").is(1, "new determinism");
    assert!(said.out.lines().all(|line| !line.contains("held:") || !line.contains("determinism")), "{}", said.out);
}

#[test]
fn a_slow_start_is_not_counted_and_a_slow_tick_is_no_hang() {
    Desk::new().jostle(&format!("explore -j1 --seed 1 --for 1s {}", ghosts("start=2"))).is(0, "Passed");
    let desk = Desk::new();
    desk.write("long.json", r#"{"ticks": 50}"#);
    desk.jostle(&format!("run long.json --timeout 1s {}", ghosts("tick=0.04"))).is(0, "\"tick\":50");
}

#[cfg(unix)]
#[test]
fn a_run_that_is_stopped_as_its_engine_starts_is_no_pass() {
    let desk = Desk::new();
    let campaign = desk.start("", "campaign", "start=60");
    assert!(desk.read("reports/summary.md").contains("Not finished"));
    desk.signal("TERM", &campaign.id().to_string()).is(0, "");
    assert_eq!(campaign.wait_with_output().unwrap().status.code(), Some(2));
}

#[cfg(unix)]
#[test]
fn it_outlives_its_terminal_under_nohup_and_stopping_the_whole_job_is_no_crash() {
    let desk = Desk::new();
    let search = desk.start("nohup", "explore", "");
    desk.signal("HUP", &search.id().to_string()).is(0, "");
    for _ in 0..2 {
        let before = desk.edges_so_far();
        wait_until(|| desk.edges_so_far() > before);
    }
    desk.signal("TERM", &format!("{} {}", desk.read("engine.pid"), search.id()));
    let output = search.wait_with_output().unwrap();
    assert!(output.status.success() && String::from_utf8(output.stdout).unwrap().contains("cut short"));
    assert!(desk.tracked().is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn no_engine_outlives_a_killed_rig() {
    let desk = Desk::new();
    let mut search = desk.start("", "explore", "start=600");
    search.kill().unwrap();
    search.wait().unwrap();
    // A process that has ended has no command line, even before it is reaped.
    let command_line = format!("/proc/{}/cmdline", desk.read("engine.pid"));
    wait_until(|| fs::read(&command_line).unwrap_or_default().is_empty());
}
