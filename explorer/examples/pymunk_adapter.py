"""A yard seen from above, on pymunk: pip install pymunk; jostle explore --exec 'python3 pymunk_adapter.py'"""

from math import remainder, tau

import pymunk
from jostle import Json, serve
from pymunk import Vec2d

TICK_SECONDS = 1 / 60
SPAWN_CLEARANCE = 1.5
# Speeds are in metres a tick, and accelerations in metres a tick a tick.
KINDS: dict[str, Json] = {
    "hero": {"shape": {"circle": 0.4}, "speed": 0.08, "acceleration": 0.008},
    "crate": {"shape": {"box": [1, 1]}, "speed": 0.15, "acceleration": 0.004},
    "car": {"shape": {"box": [2.4, 1]}, "speed": 0.15, "acceleration": 0.004, "turn_radius": 3},
    "door": {"shape": {"box": [0.4, 3]}, "speed": 0.02, "driven": True, "spawn": False},
}
MASSES = {"hero": 80, "crate": 30, "car": 600}
WALLS: list[list[float]] = [
    [0, 0, 30, 1],
    [0, 19, 30, 20],
    [0, 0, 1, 20],
    [29, 0, 30, 20],
    [14.5, 1, 15.5, 8.5],
    [14.5, 11.5, 15.5, 19],
]
DOOR_AT, DOOR_TICKS = (15, 10), 150
WORLD: Json = {
    "name": "pymunk",
    "bounds": [0, 0, 30, 20],
    "solids": [{"rect": wall} for wall in WALLS],
    "kinds": KINDS,
    "events": ["spawn", "steer"],
    "tick_seconds": TICK_SECONDS,
    "spawn_clearance": SPAWN_CLEARANCE,
    "pathfinding": False,
}


def toward(velocity: Vec2d, wanted: Vec2d, most: float) -> Vec2d:
    change = wanted - velocity
    return wanted if change.length <= most else velocity + change.scale_to_length(most)


class Yard:
    def __init__(self) -> None:
        self.space = pymunk.Space()
        self.space.collision_slop = 0.01
        for x0, y0, x1, y1 in WALLS:
            self.space.add(pymunk.Poly(self.space.static_body, [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]))
        self.things: list[tuple[pymunk.Body, Json]] = []
        self.inputs: dict[str, Vec2d] = {}
        self.tick = 0
        self.add("door", DOOR_AT, None)

    def add(self, kind: str, at: tuple[float, float], name: str | None) -> None:
        body = pymunk.Body(body_type=pymunk.Body.KINEMATIC if kind == "door" else pymunk.Body.DYNAMIC)
        body.position = at
        size = KINDS[kind]["shape"]
        shape = pymunk.Poly.create_box(body, size["box"]) if "box" in size else pymunk.Circle(body, size["circle"])
        shape.mass = MASSES.get(kind, 0)
        self.space.add(body, shape)
        self.things.append((body, {"id": len(self.things), "kind": kind, "name": name}))

    def apply(self, event: Json) -> bool:
        if event["do"] == "spawn":
            at = (event["at"][0], event["at"][1])
            if self.space.point_query_nearest(at, SPAWN_CLEARANCE * 0.9, pymunk.ShapeFilter()):
                return False
            self.add(event["kind"], at, event.get("name"))
            return True
        if not any(about["name"] == event["body"] and about["kind"] != "crate" for _, about in self.things):
            return False
        self.inputs[event["body"]] = Vec2d(*event["toward"]).normalized()
        return True

    def step(self) -> None:
        for body, about in self.things:
            kind, way = KINDS[about["kind"]], self.inputs.get(about["name"], Vec2d.zero())
            if about["kind"] == "door":
                # It opens, waits, shuts and waits.
                body.velocity = (0, [1, 0, -1, 0][self.tick // DOOR_TICKS % 4] * kind["speed"] / TICK_SECONDS)
                continue
            turn = 0.0
            if about["kind"] == "car" and way.length:
                most = kind["speed"] / kind["turn_radius"]
                turn = max(-most, min(most, remainder(way.angle - body.angle, tau)))
                way = body.rotation_vector
            body.angular_velocity = turn / TICK_SECONDS
            step = toward(body.velocity * TICK_SECONDS, way * kind["speed"], kind["acceleration"])
            body.velocity = step / TICK_SECONDS
        self.space.step(TICK_SECONDS)
        self.tick += 1

    def bodies(self) -> list[Json]:
        return [
            about
            | {"at": tuple(body.position), "angle": body.angle}
            | {"state": "moving" if self.inputs.get(about["name"], Vec2d.zero()).length else "holding"}
            for body, about in self.things
        ]


if __name__ == "__main__":
    serve(WORLD, Yard)
