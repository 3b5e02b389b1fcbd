// A toy engine for Jostle to test. Put your own in its place.

import { serve } from "./jostle.mjs";

const [SPEED, WALL_LEFT, WALL_RIGHT] = [0.5, 9.9, 10.1];
const WORLD = {
  name: "toy",
  bounds: [0, 0, 20, 10],
  solids: [{ rect: [WALL_LEFT, -1, WALL_RIGHT, 11] }],
  kinds: { runner: { radius: 0.4, speed: SPEED } },
  events: ["spawn", "goto"],
  // Runners go straight to their goals, and through each other.
  pathfinding: false,
  checks: { stacking: false, overlap: false },
};

class Toy {
  constructor(runners = []) {
    this.runners = runners;
  }

  apply(event) {
    if (event.do === "spawn") {
      this.runners.push({ id: this.runners.length, kind: "runner", name: event.name, at: event.at });
      return true;
    }
    const runner = this.runners.find((own) => own.name === event.body);
    if (runner) runner.goal = event.to;
    return Boolean(runner);
  }

  step() {
    for (const runner of this.runners) {
      if (!runner.goal) continue;
      const [[x, y], [goalX, goalY]] = [runner.at, runner.goal];
      const share = SPEED / Math.max(SPEED, Math.hypot(goalX - x, goalY - y));
      const [nextX, nextY] = [x + (goalX - x) * share, y + (goalY - y) * share];
      // The bug: only the end of a step is tested, so a runner can step over the thin wall.
      // The fix: Math.min(x, nextX) <= WALL_RIGHT && Math.max(x, nextX) >= WALL_LEFT
      const isBlocked = nextX <= WALL_RIGHT && nextX >= WALL_LEFT;
      if (!isBlocked) runner.at = [nextX, nextY];
      if (isBlocked || share === 1) runner.goal = undefined;
    }
  }

  bodies() {
    return this.runners;
  }

  snapshot() {
    return new Toy(this.runners.map((runner) => ({ ...runner })));
  }
}

await serve(WORLD, () => new Toy());
