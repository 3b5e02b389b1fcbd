"""The engine's end of Jostle's protocol. Copy this file beside your adapter."""

import json
import sys
from collections.abc import Callable
from typing import Any, Protocol

Json = dict[str, Any]


class Run(Protocol):
    """One run of your engine, from frame 0."""

    def apply(self, event: Json) -> bool:
        """Applies one event, and says whether it was taken."""

    def step(self) -> bool:
        """Plays one tick. False if the game was already over."""

    def bodies(self) -> list[Json]:
        """Each has at least `id`, `kind` and `at`."""


def serve(world: Json, start: Callable[[], Run]) -> None:
    print(json.dumps({"world": world}), flush=True)
    run = None
    for line in sys.stdin:
        request = json.loads(line)
        resumes = request.get("resume", False)
        if run is None or not resumes:
            run = start()
        events, first = request["events"], request.get("from", 0)
        place = 0
        refused: list[int] = []
        for tick in range(first if resumes else 0, request["ticks"] + 1):
            if tick >= first:
                print(json.dumps({"tick": tick, "bodies": run.bodies(), "refused": refused}))
            if tick == request["ticks"]:
                break
            refused = []
            while place < len(events) and events[place]["tick"] == tick:
                if not run.apply(events[place]):
                    refused.append(place)
                place += 1
            if not run.step():
                break
        print('{"end": true}', flush=True)
