"""An ORCA crowd in a hall: pip install pyrvo; jostle explore --exec 'python3 pyrvo_adapter.py'"""

from math import cos, hypot, sin, tau
from random import Random

import pyrvo
from jostle import Json, serve

RADIUS, SPEED, TICK_SECONDS, SIGHT = 0.5, 1.5, 0.1, 5.0
# As in RVO2's own examples, each preferred velocity is off by up to this, so that symmetry cannot hold agents fast.
PERTURBATION = 0.0001
# Anticlockwise, as RVO2 wants them.
OBSTACLES = [
    [(12, 4), (14, 4), (14, 9), (12, 9)],
    [(12, 11), (14, 11), (14, 16), (12, 16)],
    [(20, 8), (24, 10), (20, 12)],
]
WORLD = {
    "name": "pyrvo",
    "bounds": [0, 0, 30, 20],
    "solids": [{"polygon": corners} for corners in OBSTACLES],
    "kinds": {"agent": {"radius": RADIUS, "speed": SPEED * TICK_SECONDS}},
    "events": ["spawn", "goto"],
    "pathfinding": False,
    "avoidance": SIGHT,
    "checks": {"bounds": False},
}


class Crowd:
    def __init__(self) -> None:
        self.sim = pyrvo.RVOSimulator(TICK_SECONDS, SIGHT, 10, 2.0, 1.0, RADIUS, SPEED)
        for corners in OBSTACLES:
            self.sim.add_obstacle(corners)
        self.sim.process_obstacles()
        self.agents: list[Json] = []
        # One for each agent, so that the order of the spawns does not matter.
        self.generators: list[Random] = []

    def apply(self, event: Json) -> bool:
        if event["do"] == "spawn":
            self.agents.append({"id": self.sim.add_agent(event["at"]), "kind": "agent", "name": event.get("name")})
            self.generators.append(Random(f"{event.get('name')} {event['at']}"))
            return True
        named = [agent for agent in self.agents if agent["name"] == event["body"]]
        for agent in named:
            agent["goal"] = event["to"]
        return bool(named)

    def step(self) -> None:
        for agent, generator in zip(self.agents, self.generators, strict=True):
            x, y = self.sim.get_agent_position(agent["id"]).to_tuple()
            goal = agent.get("goal") or (x, y)
            distance = hypot(goal[0] - x, goal[1] - y)
            if distance < RADIUS:
                agent["goal"] = None
            scale = SPEED / distance if agent["goal"] else 0
            angle, size = tau * generator.random(), PERTURBATION * generator.random()
            velocity = ((goal[0] - x) * scale + size * cos(angle), (goal[1] - y) * scale + size * sin(angle))
            self.sim.set_agent_pref_velocity(agent["id"], velocity)
        self.sim.do_step()

    def bodies(self) -> list[Json]:
        return [agent | {"at": self.sim.get_agent_position(agent["id"]).to_tuple()} for agent in self.agents]


if __name__ == "__main__":
    serve(WORLD, Crowd)
