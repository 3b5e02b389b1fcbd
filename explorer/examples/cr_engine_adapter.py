"""For someone who has cr_engine installed: jostle explore --exec 'python3 cr_engine_adapter.py ITS_DATA_FOLDER'"""

import sys

import cr_engine
from jostle import Json, serve

DATA = cr_engine.load_data(sys.argv[1])
DECK = ["knight", "archer", "giant", "musketeer", "valkyrie", "bomber", "prince", "babydragon"]
# The radius, and the top speed a tick, which some troops' boosts raise by a fifth.
FIGURES = {
    "knight": (500, 36),
    "archer": (500, 36),
    "skeleton": (500, 54),
    "goblin": (500, 72),
    "giant": (750, 22),
    "pekka": (750, 22),
    "minion": (500, 54),
    "cannon": (600, 0),
}
KINDS = {
    kind: {"radius": radius, "speed": speed, "layer": "air" if kind == "minion" else "ground"}
    for kind, (radius, speed) in FIGURES.items()
}
TOWERS = [[x, side * y] for side in (-1, 1) for x, y in [(0, 13000), (-5100, 10200), (5100, 10200)]]
WATERS = [[left, -1200, right, 1200] for left, right in [(-9600, -6300), (-3900, 3900), (6300, 9600)]]
WORLD = {
    "name": "cr_engine",
    "bounds": [-8400, -15400, 8400, 15400],
    "solids": [{"rect": water, "blocks": ["ground"]} for water in WATERS],
    "kinds": KINDS | {"tower": {"radius": 1000, "speed": 0, "spawn": False}},
    "events": ["spawn"],
    "teams": 2,
    "crowd_limit": 64,
}


class Match:
    def __init__(self) -> None:
        self.match = cr_engine.new_match(DATA, DECK, DECK)
        self.spawns: dict[int, Json] = {}

    def apply(self, event: Json) -> bool:
        spawn = self.match.spawn_troop if KINDS[event["kind"]]["speed"] else self.match.spawn_building
        self.spawns[spawn(event.get("team", 0) + 1, event["kind"], *event["at"])] = event
        return True

    def step(self) -> bool:
        was_running = bool(self.match.is_running)
        self.match.step_n(1)
        return was_running

    def bodies(self) -> list[Json]:
        # Towers are not entities, so they get ids of their own.
        towers = enumerate(zip(TOWERS, [*self.match.p1_tower_hp(), *self.match.p2_tower_hp()], strict=True))
        standing = [
            {"id": -1 - place, "kind": "tower", "team": place // 3, "at": at} for place, (at, hp) in towers if hp > 0
        ]
        return standing + [self.body(entity) for entity in self.match.get_entities() if entity["id"] in self.spawns]

    def body(self, entity: Json) -> Json:
        spawn = self.spawns[entity["id"]]
        state = "ghost" if entity["deploy_timer"] else "moving" if entity.get("attack_phase") == "idle" else "holding"
        shown = {"id": entity["id"], "at": [entity["x"], entity["y"]], "hp": entity["hp"], "state": state}
        return shown | {field: spawn.get(field) for field in ("kind", "team", "name")}


if __name__ == "__main__":
    serve(WORLD, Match)
