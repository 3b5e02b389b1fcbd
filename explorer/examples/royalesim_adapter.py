"""RoyaleSim's battles: pip install royalesim==0.1.42; jostle explore --exec 'python3 royalesim_adapter.py'"""

import json

import royalesim
from jostle import Json, serve

TILE = 18_000
# Top speeds a tick, with 2% for rounding.
SPEEDS = {
    "Knight": 1102,
    "Giant": 955,
    "Skeletons": 1653,
    "Goblins": 2204,
    "Minions": 1653,
    "Musketeer": 1102,
    "Pekka": 827,
    "Cannon": 0,
}
CARDS = list(SPEEDS)
BATTLE = royalesim.Battle(CARDS, [[0, 1, 2]] * 2)
KINDS = {
    row[0]: {"radius": row[4], "speed": SPEEDS[row[0]], "layer": "air" if row[5] else "ground"}
    for row in json.loads(BATTLE.catalogue_json())
}
WATERS = [[left * TILE, 15 * TILE, right * TILE, 17 * TILE] for left, right in [(-1, 2.5), (4.5, 13.5), (15.5, 19)]]
WORLD = {
    "name": "royalesim",
    "bounds": [0, 0, 18 * TILE, 32 * TILE],
    "solids": [{"rect": water, "blocks": ["ground"]} for water in WATERS],
    "kinds": KINDS | {"tower": {"radius": TILE, "speed": 0, "spawn": False}},
    "events": ["spawn"],
    "teams": 2,
    "spawn_until": 0,
    # Like the real game, it lets troops crowd deep into each other and wade at the bank.
    "checks": {"overlap": False, "clip-through": {"depth": TILE / 2}},
}


class Match:
    def __init__(self) -> None:
        self.spawns: list[tuple[int, ...]] = []
        self.names: dict[tuple[int, ...], list[str | None]] = {}
        self.name_of: dict[int, str | None] | None = None
        self.reset()

    def reset(self) -> None:
        BATTLE.reset(0, [list(range(8))] * 2, 0, 0, [0, 0], [[4824, 3052, 3052]] * 2, self.spawns)

    def apply(self, event: Json) -> bool:
        """It takes spawns only as one batch at the start, and refuses all of them for one bad one."""
        spawn = (event.get("team", 0), CARDS.index(event["kind"]), *event["at"])
        self.spawns.append((*spawn, -1))
        try:
            self.reset()
        except ValueError:
            self.spawns.pop()
            self.reset()
            return False
        self.names.setdefault(spawn, []).append(event.get("name"))
        return True

    def step(self) -> None:
        if self.name_of is None:
            waiting = {
                unit["uid"]: self.names.get((unit["team"], unit["card_id"], unit["x"], unit["y"])) for unit in units()
            }
            self.name_of = {uid: names.pop(0) for uid, names in waiting.items() if names}
        BATTLE.step([], 1)

    def bodies(self) -> list[Json]:
        return [body(unit) | {"name": (self.name_of or {}).get(unit["uid"])} for unit in units()]


def units() -> list[Json]:
    return [dict(zip(royalesim.ENTITY_FIELDS, row, strict=True)) for row in json.loads(BATTLE.state_json())["entities"]]


def body(unit: Json) -> Json:
    kind = CARDS[unit["card_id"]] if unit["card_id"] >= 0 else "tower"
    stands = unit["attack_phase"] or unit["stun_ticks"] or not SPEEDS.get(kind)
    state = (
        "ghost" if unit["deploy_ticks"] else "forced" if unit["knockback_ticks"] else "holding" if stands else "moving"
    )
    return {"id": unit["uid"], "kind": kind, "at": [unit["x"], unit["y"]], "state": state} | {
        field: unit[field] for field in ("team", "hp", "radius")
    }


if __name__ == "__main__":
    serve(WORLD, Match)
