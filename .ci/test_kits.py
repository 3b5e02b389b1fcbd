"""One conformance test for every kit, and what only Python's does."""

import json
import re
import subprocess
import sys

import pytest
from conftest import ENVIRONMENT, EXAMPLES, jostle, shell
from jsonschema import Draft202012Validator

NAME = 'a "q" \\ \t é\u0001u'
SPAWN = {"tick": 0, "do": "spawn", "kind": "runner", "team": 0, "at": [1, 2.5], "name": NAME}
# How each starter prints something that looks like the end of an answer.
PRINTS = {
    "python": ("    def step(self) -> None:\n", "        print('{\"end\": true}', end='')\n"),
    "c": ("static int step(void *run) {\n", '    printf("{\\"end\\": true}\\n");\n'),
    "csharp": ("    public bool Step()\n    {\n", '        Console.WriteLine("{\\"end\\": true}");\n'),
    "js": ("  step() {\n", "    console.log('{\"end\": true}');\n"),
    "rust": ("    fn step(&mut self) -> bool {\n", '        print!("half a line");\n'),
}


def goto(tick, body):
    return {"tick": tick, "do": "goto", "body": body, "to": [5, 2.5]}


def converse(folder, engine, requests):
    """The world, and for each request its frames and its last line."""
    text = "".join(json.dumps(request, ensure_ascii=False) + "\n" for request in requests)
    done = subprocess.run(
        engine, shell=True, cwd=folder, env=ENVIRONMENT, input=text.encode(), capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr
    world, *lines = (json.loads(line) for line in done.stdout.splitlines() if line.startswith(b"{"))
    answers = [[]]
    for line in lines:
        answers[-1].append(line)
        answers += [] if "tick" in line else [[]]
    return world["world"], answers[:-1]


@pytest.mark.parametrize("language", PRINTS)
def test_a_starter_has_a_bug_and_its_kit_keeps_the_protocol(tmp_path, language):
    printed = jostle(tmp_path, f"init {language}", 0).splitlines()[-1]
    found = shell(tmp_path, printed)
    assert found.returncode == 1, found.stdout + found.stderr
    assert "new clip-through" in found.stdout
    build, engine = printed.partition("jostle explore")[0], printed.partition("--exec ")[2]
    assert "campaign" in (tmp_path / ".github/workflows/jostle.yml").read_text()

    starter = next(path for path in tmp_path.glob("jostle_adapter.*") if "The fix" in path.read_text())
    mended = re.sub(r"The fix: (.*)\n(.*? = ).*?(;?\n)", r"\n\2\1\3", starter.read_text())
    starter.write_text(mended.replace(PRINTS[language][0], "".join(PRINTS[language])))
    assert "wrote" not in jostle(tmp_path, f"init {language}", 0)
    assert shell(tmp_path, f"{build} jostle doctor --exec {engine}").returncode == 0
    assert "fixed" in jostle(tmp_path, f"replay --exec {engine}", 0)
    jostle(tmp_path, f"explore --edges 300 --seed 1 --exec {engine}", 0)

    events = [SPAWN, goto(1, "nobody"), goto(1, NAME)]
    requests = [
        {"engine": "toy", "ticks": 4, "events": events},
        {"ticks": 1, "from": 1, "events": [SPAWN], "save": 7},
        {"ticks": 3, "from": 1, "events": events[1:], "resume": True, "save": 8},
        {"ticks": 4, "from": 3, "events": [], "load": 8, "drop": [8, 99]},
        {"ticks": 4, "from": 1, "events": events[1:], "load": 7},
        {"ticks": 4, "from": 3, "events": [], "load": 8},
        {"ticks": 4, "from": 4, "events": [], "resume": True},
        {"ticks": 4, "from": 4, "events": events},
    ]
    world, answers = converse(tmp_path, engine.strip('"'), requests)
    assert (world["name"], world["resumes"], world["snapshots"]) == ("toy", True, True)
    whole = [frame["bodies"] for frame in answers[0][:-1]]
    assert [[body["at"][0] for body in bodies] for bodies in whole] == [[], [1], [1.5], [2], [2.5]]
    assert whole[1][0]["name"] == NAME
    assert [answer[place].get("refused") for answer, place in [(answers[0], 2), (answers[4], 1)]] == [[1], [0]]
    for number, (request, (*frames, last)) in enumerate(zip(requests, answers, strict=True)):
        wanted = [] if number in (5, 6) else whole[request.get("from", 0) : request["ticks"] + 1]
        assert [frame["bodies"] for frame in frames] == wanted
        assert list(last) == ["end" if wanted else "error"]


def test_the_header_serves_c_and_cpp_without_a_warning(tmp_path):
    jostle(tmp_path, "init c++", 0)
    for compiler in ["cc -std=c99", "c++ -x c++ -std=c++11"]:
        done = shell(tmp_path, f"{compiler} -Wall -Wextra -pedantic -Werror -c jostle_adapter.c")
        assert done.returncode == 0, done.stderr


DRIFTER = """
import _thread, random, threading, time, jostle
SHARED = {}
class Drifter:
    def __init__(self):
        random.seed(1)
        self.state = %s
        self.state["x"] = 0
    def get(self):
        return SHARED if self.state.get("is_shared") else self.state
    def apply(self, event):
        raise ValueError("no events")
    def step(self):
        time.sleep(0.004)
        self.get()["x"] = self.get().get("x", 0) + random.random()
    def bodies(self):
        return [{"id": 0, "kind": "dot", "at": (self.get().get("x", 0), 0)}]
    def margins(self):
        return {"fuel": 1}
jostle.serve({}, lambda: SHARED.clear() or Drifter())
"""


@pytest.mark.parametrize(
    "state",
    [
        "{}",
        '{"lock": threading.Lock()}',
        '{"is_shared": True}',
        '{"f": lambda: 0, "t": _thread.start_new_thread(time.sleep, (9,))}',
    ],
    ids=["plain", "native", "global", "threads"],
)
def test_python_takes_snapshots_of_any_state(tmp_path, state):
    (tmp_path / "drifter.py").write_text(DRIFTER % state)
    requests = [{"ticks": 60}, {"ticks": 20, "save": 1}, {"from": 20, "ticks": 40, "load": 1, "save": 2}]
    requests += [{"from": 20 * number, "ticks": 60, "load": number} for number in [2, 1, 2]]
    requests += [{"from": 20, "ticks": 30, "load": 1, "events": [goto(25, "a")]}, requests[-1]]
    _, (whole, *answers) = converse(tmp_path, f"{sys.executable} drifter.py", requests)
    assert whole[3]["margins"] == {"fuel": 1}
    assert answers[-2].pop() == {"error": "ValueError: no events, at drifter.py:12"}
    assert all(line in whole for answer in answers for line in answer)
    assert [len(answer) for answer in answers] == [22, 22, 22, 42, 22, 6, 22]


def test_the_pytest_helper_fails_with_the_finding(tmp_path):
    folder = tmp_path / "a game"
    folder.mkdir()
    jostle(folder, "init python", 0)
    (folder / "test_it.py").write_text(
        'import jostle\ndef test_it(): jostle.assert_clean("jostle_adapter.py", edges=300)'
    )
    done = shell(folder, f"{sys.executable} -m pytest -q")
    assert done.returncode == 1
    assert "new clip-through" in done.stdout


def test_the_schema_and_the_program_take_the_same_scenarios(tmp_path):
    schema = Draft202012Validator(json.loads((EXAMPLES.parent.parent / "docs/schemas/scenario.json").read_text()))
    spawn = {"tick": 0, "do": "spawn", "kind": "knight", "at": [0, 5000]}
    for change, is_valid in [({}, True), ({"do": "Spawn"}, True), ({"teem": 1}, False), ({"to": [1, 1]}, False)]:
        scenario = {"$schema": "scenario.json", "ticks": 2, "events": [spawn | change]}
        (tmp_path / "scenario.json").write_text(json.dumps(scenario))
        jostle(tmp_path, "run scenario.json", 0 if is_valid else 2)
        assert schema.is_valid(scenario) == is_valid


def test_git_bisect_finds_the_commit_and_skips_one_that_does_not_start(tmp_path):
    jostle(tmp_path, "init python", 0)
    engine = '--exec "python3 jostle_adapter.py"'
    jostle(tmp_path, f"explore --first {engine}", 1)
    starter = tmp_path / "jostle_adapter.py"
    bad = starter.read_text()
    good = bad.replace("= next_x <= WALL_RIGHT and next_x", "= min(x, next_x) <= WALL_RIGHT and max(x, next_x)")
    shell(tmp_path, "git init && git config user.name test && git config user.email test@example.org")
    for number, text in enumerate([good, good, good, "broken(", good, bad, bad]):
        starter.write_text(f"{text}\n# {number}")
        assert shell(tmp_path, f"git add jostle_adapter.py && git commit -m number{number}").returncode == 0
    finding = next(tmp_path.glob("reports/findings/*"))
    before = finding.read_text()
    said = shell(tmp_path, f"git bisect start HEAD HEAD~6 && git bisect run jostle replay --bisect {finding} {engine}")
    assert "skipped: " in said.stdout
    assert "number5" in said.stdout.partition("is the first bad commit")[2]
    assert finding.read_text() == before
