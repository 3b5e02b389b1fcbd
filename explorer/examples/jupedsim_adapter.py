"""An office floor on JuPedSim: pip install jupedsim; jostle explore --exec 'python3 jupedsim_adapter.py'"""

from math import dist

import jupedsim as jps
from jostle import Json, serve

RADIUS, SPEED, TICK_SECONDS = 0.2, 1.2, 0.01
# Two rooms with a door of 1 m between them, and two desks.
FLOOR = """POLYGON ((0 0, 8 0, 8 3.5, 8.3 3.5, 8.3 0, 14 0, 14 8, 8.3 8, 8.3 4.5, 8 4.5, 8 8, 0 8, 0 0),
    (2 2, 4 2, 4 3, 2 3, 2 2), (11 5, 12 5, 12 7, 11 7, 11 5))"""
WORLD = {
    "name": "jupedsim",
    "bounds": [0, 0, 14, 8],
    "floor": FLOOR,
    "kinds": {"person": {"radius": RADIUS, "speed": SPEED * TICK_SECONDS}},
    "events": ["spawn", "goto"],
    "tick_seconds": TICK_SECONDS,
    "spawn_clearance": 2 * RADIUS,
    # The model's speed falls with the gap ahead, from one second's walk away.
    "avoidance": SPEED + 2 * RADIUS,
}


class Office:
    def __init__(self) -> None:
        self.sim = jps.Simulation(model=jps.CollisionFreeSpeedModel(), geometry=FLOOR, dt=TICK_SECONDS)
        self.stage = self.sim.add_direct_steering_stage()
        self.journey = self.sim.add_journey(jps.JourneyDescription([self.stage]))
        self.floor = jps.RoutingEngine(FLOOR)
        # By the engine's ids, which go on counting from one simulation to the next.
        self.people: dict[int, Json] = {}
        self.count = 0

    def apply(self, event: Json) -> bool:
        if event["do"] == "spawn":
            at = (event["at"][0], event["at"][1])
            parameters = jps.CollisionFreeSpeedModelAgentParameters(
                position=at, radius=RADIUS, desired_speed=0, journey_id=self.journey, stage_id=self.stage
            )
            try:
                agent = self.sim.add_agent(parameters)
            except RuntimeError:
                return False
            self.sim.agent(agent).target = at
            self.people[agent] = {"id": self.count, "kind": "person", "name": event.get("name")}
            self.count += 1
            return True
        named = [agent for agent, person in self.people.items() if person["name"] == event["body"]]
        if not named or not self.floor.is_routable(event["to"]):
            return False
        self.people[named[0]]["goal"] = self.sim.agent(named[0]).target = tuple(event["to"])
        self.sim.agent(named[0]).model.desired_speed = SPEED
        return True

    def step(self) -> None:
        for agent, person in self.people.items():
            if person.get("goal") and dist(self.sim.agent(agent).position, person["goal"]) < 2 * RADIUS:
                person["goal"] = None
                self.sim.agent(agent).model.desired_speed = 0
        self.sim.iterate()

    def bodies(self) -> list[Json]:
        return [person | {"at": self.sim.agent(agent).position} for agent, person in self.people.items()]


if __name__ == "__main__":
    serve(WORLD, Office)
