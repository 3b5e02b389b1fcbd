"""Tests that need other programs: a browser, gdb, and engines in Python. JOSTLE is the command to test."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

JOSTLE = os.path.abspath(os.environ["JOSTLE"])
EXAMPLES = Path(__file__).parent.parent / "explorer" / "examples"
MARKUP = "</script><img src=x onerror=alert(1)>"


def jostle(folder, line, status):
    environment = os.environ | {"GITHUB_STEP_SUMMARY": ""}
    done = subprocess.run(
        [JOSTLE, *shlex.split(line)], cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("searched")
    jostle(folder, "explore --fault no-separation,floor-rounding --seed 1 --edges 1000", 1)
    return folder


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, troubles = browser.new_page(), []
        page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("dialog", lambda dialog: troubles.append(dialog))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or troubles.append(request))
        yield page
        browser.close()
        assert not troubles


def picture(page):
    return page.evaluate("new Promise((done) => requestAnimationFrame(() => done(byId('map').toDataURL())))")


def test_a_finding_opens_from_the_dashboard_and_scrubs(searched, page):
    page.goto((searched / "reports/index.html").as_uri())
    expect(page.locator("h1")).to_contain_text("Failed")
    page.locator(".card a", has_text="stacking").first.click()
    expect(page.locator("#figures")).to_contain_text("kind")
    opened = picture(page)
    page.locator("#scrub").fill("3")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#tick")).to_contain_text("4")
    assert picture(page) != opened


def test_a_failure_across_runs_shows_both(searched, page):
    page.goto(next(searched.glob("reports/pages/*mirror*.html")).as_uri())
    expect(page.locator("#second")).to_be_visible()


def test_a_failing_edge_gives_a_scenario_that_fails(searched, page):
    page.goto((searched / "reports/index.html").as_uri())
    page.get_by_text("See the tree").click()
    expect(page.locator("#count")).to_contain_text("1,000 edges")
    x, y = page.evaluate("((ends) => [map.x(ends[2]), map.y(ends[3])])(endsOf(state.failing[0]))")
    page.locator("#map").click(position={"x": x, "y": y})
    expect(page.locator("#outcome")).to_contain_text("It broke")
    page.locator("#failing button", has_text="stacking").first.click()
    expect(page.locator("#outcome")).to_contain_text("It broke stacking")
    with page.expect_download() as download:
        page.locator("#download").click()
    download.value.save_as(searched / "edge.json")
    jostle(searched, "run edge.json --fault no-separation,floor-rounding", 1)
    jostle(searched, "run edge.json", 0)


def test_a_fall_is_drawn_with_its_height_and_its_tree(tmp_path, page):
    jostle(tmp_path, "explore walker --fault floor-hole --first --seed 1", 1)
    page.goto(next(tmp_path.glob("reports/pages/*fell*.html")).as_uri())
    expect(page.locator("#figures")).to_contain_text(re.compile(r"at\(\d+, -\d+, \d+\)"))
    page.goto(next(tmp_path.glob("reports/trees/*/index.html")).as_uri())
    page.locator("#failing button", has_text="fell").first.click()
    expect(page.locator("#outcome")).to_contain_text("It broke fell")


def test_markup_in_names_stays_text(tmp_path, page):
    world = {"name": MARKUP, "bounds": [0, 0, 9, 9], "kinds": {MARKUP: {"radius": 1, "speed": 1}}}
    frame = {"tick": 0, "bodies": [{"id": 1, "name": MARKUP, "kind": MARKUP, "at": [12, 4]}], "margins": {MARKUP: -1}}
    (tmp_path / "trace.jsonl").write_text(f"{json.dumps({'world': world})}\n{json.dumps(frame)}\n")
    jostle(tmp_path, "view trace.jsonl", 1)
    page.goto((tmp_path / "trace.html").as_uri())
    expect(page.locator("#figures")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0


def test_gdb_stops_in_the_step_that_fails(searched):
    path = next(searched.glob("reports/findings/*stacking*.json"))
    debugger = "gdb -batch -ex 'print (*self).tick'"
    said = jostle(searched, shlex.join(["replay", str(path), "--debug", "--debugger", debugger]), 0)
    assert "jostle_engine::arena::Arena::step (self=" in said
    assert f"$1 = {json.loads(path.read_text())['tick'] - 1}\n" in said


def adapter(name):
    return "--exec " + shlex.quote(shlex.join([sys.executable, "-B", str(EXAMPLES / f"{name}_adapter.py")]))


@pytest.mark.parametrize("name", ["pyrvo", "royalesim"])
def test_an_adapter_keeps_the_protocol_and_its_findings_replay(tmp_path, name):
    jostle(tmp_path, f"doctor {adapter(name)}", 0)
    found = json.loads(jostle(tmp_path, f"explore {adapter(name)} --seed 1 --edges 300 --first --json", 1))["findings"]
    assert {each["finding"]["invariant"] for each in found}.isdisjoint({"crash", "hang", "determinism"})
    assert "still fails" in jostle(tmp_path, f"replay {adapter(name)}", 1)


@pytest.mark.parametrize("name", ["pymunk", "jupedsim"])
def test_an_adapter_with_shapes_or_a_floor_keeps_the_protocol(tmp_path, name):
    jostle(tmp_path, f"doctor {adapter(name)}", 0)


def test_twenty_people_leave_through_one_door(tmp_path):
    events = []
    for number in range(20):
        name, row, column = f"p{number}", number // 5, number % 5
        events.append({"tick": 0, "do": "spawn", "kind": "person", "at": [4.6 + 0.7 * row, 1.9 + column], "name": name})
        events.append({"tick": 0, "do": "goto", "body": name, "to": [13.2 - 0.9 * (3 - row), 0.6 + 0.9 * column]})
    (tmp_path / "leave.json").write_text(json.dumps({"ticks": 4000, "events": events}))
    # The model really shakes in this crush: one person reverses on 96 ticks of 100. Nothing else may be blamed.
    jostle(tmp_path, f"run leave.json {adapter('jupedsim')}", 1)
    (tmp_path / "limits.json").write_text('{"jitter": false}')
    last = json.loads(
        jostle(tmp_path, f"run leave.json --limits limits.json {adapter('jupedsim')}", 0).splitlines()[-1]
    )
    assert len(last["bodies"]) == 20
    assert all(body["at"][0] > 8.3 for body in last["bodies"])
