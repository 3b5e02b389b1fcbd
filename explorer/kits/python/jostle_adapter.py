"""A toy engine for Jostle to test. Put your own in its place."""

from math import dist

import jostle

SPEED, WALL_LEFT, WALL_RIGHT = 0.5, 9.9, 10.1
WORLD = {
    "name": "toy",
    "bounds": [0, 0, 20, 10],
    "solids": [{"rect": [WALL_LEFT, -1, WALL_RIGHT, 11]}],
    "kinds": {"runner": {"radius": 0.4, "speed": SPEED}},
    "events": ["spawn", "goto"],
    # Runners go straight to their goals, and through each other.
    "pathfinding": False,
    "checks": {"stacking": False, "overlap": False},
}


class Toy:
    def __init__(self) -> None:
        self.runners: list[jostle.Json] = []

    def apply(self, event: jostle.Json) -> bool:
        if event["do"] == "spawn":
            self.runners.append(
                {"id": len(self.runners), "kind": "runner", "name": event.get("name"), "at": event["at"]}
            )
            return True
        for runner in self.runners:
            if runner["name"] == event["body"]:
                runner["goal"] = event["to"]
                return True
        return False

    def step(self) -> None:
        for runner in self.runners:
            if goal := runner.get("goal"):
                (x, y), share = runner["at"], SPEED / max(SPEED, dist(runner["at"], goal))
                next_x, next_y = x + (goal[0] - x) * share, y + (goal[1] - y) * share
                # The bug: only the end of a step is tested, so a runner can step over the thin wall.
                # The fix: min(x, next_x) <= WALL_RIGHT and max(x, next_x) >= WALL_LEFT
                is_blocked = next_x <= WALL_RIGHT and next_x >= WALL_LEFT
                if not is_blocked:
                    runner["at"] = [next_x, next_y]
                if is_blocked or share == 1:
                    runner["goal"] = None

    def bodies(self) -> list[jostle.Json]:
        return self.runners


if __name__ == "__main__":
    jostle.serve(WORLD, Toy)
