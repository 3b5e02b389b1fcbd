"""gdb, and engines that we did not write."""

import json
import shlex

import pytest
from conftest import adapter, jostle


def test_gdb_stops_in_the_step_that_fails(searched):
    path = next(searched.glob("reports/findings/*stacking*.json"))
    debugger = "gdb -batch -ex 'print (*self).tick'"
    said = jostle(searched, shlex.join(["replay", str(path), "--debug", "--debugger", debugger]), 0)
    assert "jostle_engine::arena::Arena::step (self=" in said
    assert f"$1 = {json.loads(path.read_text())['tick'] - 1}\n" in said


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
