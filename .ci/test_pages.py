"""The pages tell the truth, and their commands work as pasted."""

import json
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time

import pytest
from conftest import ENVIRONMENT, EXAMPLES, JOSTLE, adapter, jostle, shell
from playwright.sync_api import expect

MARKUP = "</script><img src=x onerror=alert(1)>"
FAULTS = EXAMPLES.parent / "tests" / "faults"
# One body walks east from where it is spawned. The arguments are its speed, and its seconds a tick.
WALKER = """
import json, sys, time
kinds = {"disc": {"radius": 1, "speed": 1}}
print(json.dumps({"world": {"name": "east", "bounds": [0, 0, 50, 20], "kinds": kinds, "events": ["spawn"],
    "spawn_areas": [[2, 2, 4, 18]],
    "checks": dict.fromkeys(["phantom-push", "teleport", "stuck", "stacking", "overlap"], False)}}), flush=True)
for line in sys.stdin:
    request, bodies = json.loads(line), []
    for tick in range(request["ticks"] + 1):
        if tick >= request.get("from", 0):
            print(json.dumps({"tick": tick, "bodies": bodies}), flush=True)
        time.sleep(float(sys.argv[2]))
        for body in bodies:
            body["at"] = [body["at"][0] + float(open(sys.argv[1]).read()), body["at"][1]]
        for event in request["events"]:
            if event["tick"] == tick:
                bodies.append({"id": len(bodies), "kind": "disc", "at": event["at"], "state": "moving"})
    print(json.dumps({"end": True}), flush=True)
"""


def walker(folder, speed, seconds=0):
    (folder / "east.py").write_text(WALKER)
    (folder / "speed").write_text(str(speed))
    return "--exec " + shlex.quote(f"{sys.executable} east.py speed {seconds}")


def visit(page, folder, pattern):
    page.goto(next(folder.glob(pattern)).as_uri())


def visit_tree(page, folder):
    visit(page, folder, "reports/trees/*/index.html")
    expect(page.locator("#count")).to_contain_text("edge")


def picture(page):
    return page.evaluate("new Promise((done) => requestAnimationFrame(() => done(byId('map').toDataURL())))")


def paste(page, folder):
    """Runs each command that the page shows, and gives the output of those that fail."""
    failures = []
    for command in page.locator(".command:visible").all_text_contents():
        if command.endswith(" --debug"):
            assert "Breakpoint 1" in shell(folder, f"{command} --debugger 'gdb -batch'").stdout, command
        else:
            done = shell(folder, command)
            assert done.returncode == 1, command + done.stdout + done.stderr
            failures.append(done.stdout[-2000:] + done.stderr)
    assert failures
    return failures


def save_edge(page, folder):
    with page.expect_download() as download:
        page.locator("#download").click()
    download.value.save_as(folder / "edge.json")


def test_a_finding_opens_from_the_dashboard_and_scrubs(searched, page):
    page.goto((searched / "reports/index.html").as_uri())
    expect(page.locator("h1")).to_contain_text(f"Failed: {page.locator('.card').count()} new findings")
    expect(page.locator("header")).to_contain_text(re.compile("Broken: .*stacking", re.DOTALL))
    expect(page.locator("main h2").first).to_have_text("Findings")
    page.locator(".card a", has_text="stacking").first.click()
    expect(page.locator("#figures")).to_contain_text("kind")
    opened = picture(page)
    page.locator("#scrub").fill("3")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#tick")).to_contain_text("4")
    stepped = picture(page)
    page.locator("#in").click()
    assert len({opened, stepped, picture(page)}) == 3


def test_a_failure_across_runs_shows_both(searched, page):
    visit(page, searched, "reports/pages/*mirror*.html")
    expect(page.locator("#second")).to_be_visible()
    assert "in the mirrored run" in page.evaluate("failures[0].marks.at(-1).label")


@pytest.mark.parametrize("search", ["pyrvo", "limits", "mirror"])
def test_every_command_works_after_the_folder_has_moved(tmp_path, page, search):
    (tmp_path / "tight.json").write_text('{"teleport": {"radii": 0}}')
    options = {"pyrvo": adapter("pyrvo"), "limits": "--limits tight.json", "mirror": "--fault floor-rounding"}[search]
    jostle(tmp_path, f"explore {options} --first --seed 2 --reports {tmp_path}/old", 1)
    moved = tmp_path / "it's moved"
    moved.mkdir()
    shutil.move(tmp_path / "old", moved / "reports")
    for pattern in ["reports/index.html", "reports/pages/*.html"]:
        visit(page, moved, pattern)
        assert all("still fails" in said for said in paste(page, moved))
    shutil.rmtree(tmp_path / "old", ignore_errors=True)
    visit_tree(page, moved)
    page.locator("#next").click()
    expect(page.locator("#outcome")).to_contain_text("It broke")
    save_edge(page, moved)
    assert page.locator("#position").text_content().split()[-1] + ": At tick" in paste(page, moved)[0]


@pytest.mark.parametrize(("fault", "invariant"), [("unsaved-state", "restore"), ("immediate-damage", "order")])
def test_an_edge_that_fails_across_runs_fails_when_it_is_run(tmp_path, page, fault, invariant):
    jostle(tmp_path, f"explore --fault {fault} --first --seed 1 -j1", 1)
    visit_tree(page, tmp_path)
    page.locator("#failing button", has_text=invariant).first.click()
    expect(page.locator("#outcome")).to_contain_text(invariant)
    save_edge(page, tmp_path)
    assert f"{invariant}: At tick" in shell(tmp_path, f"jostle run edge.json --fault {fault}").stderr
    jostle(tmp_path, "run edge.json", 0)


def test_view_keeps_its_options_in_its_command(tmp_path, page):
    scenario = json.loads((FAULTS / "no-separation.json").read_text())["scenario"]
    (tmp_path / "pile.json").write_text(json.dumps(scenario))
    jostle(tmp_path, "view pile.json --fault no-separation", 1)
    visit(page, tmp_path, "pile.html")
    assert "stacking" in paste(page, tmp_path)[0]


def test_the_tree_keeps_every_failure_and_steps_through_them(tmp_path, page):
    counts = []
    for drawn in [100, 20000]:
        jostle(tmp_path, f"explore --fault unswept-push --edges 2000 --seed 1 --drawn-edges {drawn}", 1)
        visit_tree(page, tmp_path)
        counts.append(page.evaluate("state.failures.length"))
    assert counts[0] == counts[1] > 20
    expect(page.locator("#growth")).to_have_text("finished")
    page.locator("#previous").click()
    expect(page.locator("#position")).to_contain_text(f"{counts[0]} of {counts[0]}")
    page.locator("#next").click()
    expect(page.locator("#position")).to_contain_text(f"1 of {counts[0]}")
    page.locator("#close").click()
    expect(page.locator("#edge")).to_be_hidden()
    expect(page.locator("#legend")).to_be_visible()
    page.locator("#whole").click()
    picture(page)
    x, y, _ = page.evaluate("map.place(state.failures[0].at)")
    page.locator("#map").click(position={"x": x, "y": y})
    expect(page.locator("#outcome")).to_contain_text("It broke")
    page.get_by_text("its finding").first.click()
    expect(page.locator("h1")).to_contain_text("in arena +unswept-push")


def test_the_tree_draws_where_tanks_drove(tmp_path, page):
    jostle(tmp_path, "explore tanks --edges 300 --seed 1", 0)
    visit_tree(page, tmp_path)
    # No line goes deep into a solid, and hatching follows the slider.
    lines, deep = page.evaluate("""() => {
        const boxes = state.scene.backdrop.solids.map(({ rings: [ring] }) => ring.map((corner) => map.place(corner)));
        const isDeep = (x, y) => boxes.some((box) => [x, y].every((own, axis) =>
            box.some((corner) => corner[axis] < own - 3) && box.some((corner) => corner[axis] > own + 3)));
        let [lines, deep] = [0, 0];
        for (const chunk of [...state.parts.values()][0].chunks) chunk.starts.forEach((_, place) =>
            eachLine(chunk, place, gridMatrix(), gridHeights(), (x, y, toX, toY) => {
                lines++;
                deep += [0.25, 0.5, 0.75].some((share) => isDeep(x + (toX - x) * share, y + (toY - y) * share));
            }));
        return [lines, deep];
    }""")
    assert lines > 300
    assert deep == 0
    hatched = (
        "(pixels = new Uint32Array(map.width * map.height), hatchUnreached(pixels), pixels.filter(Boolean).length)"
    )
    at_the_end = page.evaluate(hatched)
    page.locator("#scrub").fill("0.2")
    assert page.evaluate(hatched) > at_the_end


def test_merged_shards_are_one_run_with_both_trees(tmp_path, page):
    for shard in [1, 2]:
        jostle(tmp_path, f"explore --edges 100 --seed 1 --shard {shard}/2 --reports shard{shard}", 0)
    jostle(tmp_path, "explore --edges 50 --seed 9", 0)
    jostle(tmp_path, "merge shard1 shard2", 0)
    visit(page, tmp_path, "reports/index.html")
    assert page.locator(".bars").first.locator("rect").count() == 2
    for shard in [1, 2]:
        jostle(tmp_path, f"merge shard{shard} --reports both", 2 if shard == 1 else 0)
    visit(page, tmp_path, "both/trees/*/index.html")
    expect(page.locator("#count")).to_contain_text("200 edges, 0 failing, from 2 of 2 shards")


@pytest.mark.parametrize(("stop", "word"), [(signal.SIGINT, "interrupted"), (signal.SIGKILL, "dead")])
def test_the_tree_of_a_slow_engine_grows_and_says_how_it_ended(tmp_path, page, stop, word):
    line = [JOSTLE, "explore", "-j1", "--for", "5m", *shlex.split(walker(tmp_path, 0.01, 0.002))]
    with subprocess.Popen(line, cwd=tmp_path, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True) as search:
        try:
            page.clock.install()
            page.goto((tmp_path / search.stderr.readline().split(": ")[1].strip()).as_uri())
            expect(page.locator("#count")).to_contain_text(re.compile(r"^[1-9]\d? edges?, "), timeout=20000)
            expect(page.locator("#growth")).to_have_text("running")
        finally:
            search.send_signal(stop)
    time.sleep(0.5)
    page.clock.fast_forward(20000)
    expect(page.locator("#growth")).to_contain_text(word, timeout=10000)


def test_a_page_shows_the_message_and_the_frames_of_one_run(tmp_path, page):
    jostle(tmp_path, f"explore {walker(tmp_path, 1)} --first --seed 1", 1)
    jostle(tmp_path, f"replay {walker(tmp_path, 2)}", 1)
    jostle(tmp_path, "report", 1)
    visit(page, tmp_path, "reports/pages/*.html")
    tick = page.locator("#tick").text_content().split()[1]
    assert int(tick) < json.loads(next(tmp_path.glob("reports/findings/*")).read_text())["tick"]
    expect(page.locator("header")).to_contain_text(f"At tick {tick},")
    jostle(tmp_path, f"replay {walker(tmp_path, 0.1)}", 0)
    page.reload()
    expect(page.locator("header")).to_contain_text("It is fixed")
    page.keyboard.press("End")
    expect(page.locator("#tick")).not_to_contain_text("✗")


def test_a_flaky_or_deleted_finding_is_not_called_fixed(tmp_path, page):
    jostle(tmp_path, f"explore {walker(tmp_path, 1)} --first --seed 1", 1)
    path, cell = next(tmp_path.glob("reports/findings/*")), page.locator("tr", has_text="bounds").locator("td b")
    path.write_text(path.read_text().replace('"new"', '"flaky"'))
    jostle(tmp_path, "report", 1)
    visit(page, tmp_path, "reports/index.html")
    expect(cell).to_contain_text("flaky")
    expect(page.locator("header")).to_contain_text(re.compile("Not exercised: .*detour"))
    path.unlink()
    jostle(tmp_path, "report", 0)
    page.reload()
    expect(cell).to_contain_text("has no finding")


def test_the_header_explains_a_planted_finding_that_does_not_count(tmp_path, page):
    jostle(tmp_path, "explore --fault unswept-push --first --seed 1", 1)
    jostle(tmp_path, "explore tanks --edges 20", 0)
    visit(page, tmp_path, "reports/index.html")
    expect(page.locator("header")).to_contain_text(
        re.compile(r"Passed.*Not counted: .*arena \+unswept-push", re.DOTALL)
    )
    expect(page.locator(".card:visible")).to_have_count(0)


def test_the_filter_holds_after_going_back(searched, page):
    visit(page, searched, "reports/index.html")
    page.get_by_placeholder("Filter").fill("mirrored")
    shown = page.locator(".card:visible").count()
    assert 0 < shown < page.locator(".card").count()
    page.locator(".card:visible a").first.click()
    page.go_back()
    expect(page.locator(".card:visible")).to_have_count(shown)


def test_the_culprit_stays_in_view(tmp_path, page):
    jostle(tmp_path, f"view {FAULTS}/corner-bounce.json", 0)
    visit(page, tmp_path, "*.html")
    assert page.evaluate("""trace.frames.every((frame, number) => {
        seek(number);
        const [x, y] = map.place(placeOf(now.culprits[0], frame) ?? map.middle);
        return x > 0 && y > 0 && x < map.width && y < map.height;
    })""")


def test_a_phone_keeps_row_names_and_the_map_in_view(searched, page):
    page.set_viewport_size({"width": 390, "height": 700})
    visit(page, searched, "reports/index.html")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.locator("tbody th").first).to_have_css("position", "sticky")
    visit_tree(page, searched)
    page.locator("#failing button").last.click()
    page.locator("#input").scroll_into_view_if_needed()
    expect(page.locator("#map")).to_be_in_viewport(ratio=0.9)
    expect(page.locator("#map")).to_have_css("touch-action", "pan-y")


def test_a_level_is_orbited_and_has_a_plan_of_each_storey(tmp_path, page):
    jostle(tmp_path, "explore walker --fault floor-hole --first --seed 1", 1)
    visit(page, tmp_path, "reports/pages/*fell*.html")
    expect(page.locator("#figures")).to_contain_text(re.compile(r"at\(\d+, -\d+, \d+\)"))
    for _ in ["viewer", "tree"]:
        page.locator("#whole").click()
        views = [picture(page)]
        page.keyboard.press("]")
        views.append(picture(page))
        for storey in page.locator("#view option").all_text_contents()[1:]:
            page.locator("#view").select_option(storey)
            views.append(picture(page))
        assert len(set(views)) == len(views) > 3
        visit_tree(page, tmp_path)
    page.locator("#failing button", has_text="fell").first.click()
    expect(page.locator("#outcome")).to_contain_text("It broke fell")


def test_markup_in_names_stays_text(tmp_path, page):
    world = {"name": MARKUP, "bounds": [0, 0, 9, 9], "kinds": {MARKUP: {"radius": 1, "speed": 1}}}
    frame = {"tick": 0, "bodies": [{"id": 1, "name": MARKUP, "kind": MARKUP, "at": [12, 4]}], "margins": {MARKUP: -1}}
    (tmp_path / "trace.jsonl").write_text(f"{json.dumps({'world': world})}\n{json.dumps(frame)}\n")
    jostle(tmp_path, "view trace.jsonl", 1)
    visit(page, tmp_path, "trace.html")
    expect(page.locator("#figures")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0
