"""Jostle's kit for Python: the engine's end of the protocol. It is one file, with no dependencies.

Write a class like `Run`, and end your adapter with `jostle.serve(WORLD, YourClass)`.
"""

import contextlib
import functools
import io
import json
import os
import pickle
import random
import shutil
import socket
import subprocess
import sys
import sysconfig
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn, Protocol

__all__ = ["Json", "Run", "assert_clean", "command", "serve"]

Json = dict[str, Any]


class Run(Protocol):
    """One run of your engine, from frame 0. It may also have these methods:

    - `margins()`: your own invariants by name. Each is broken when negative.
    - `details()`: for each that is broken, its `bodies`, `at` and `message`.
    - `snapshot()`: a copy of the run, by your own means. Jostle then tests that with `restore`.
    - `reorder()`: stores the bodies in another order, for the check `order`.
    """

    def apply(self, event: Json) -> bool:
        """Applies one event, and says whether it was taken."""

    def step(self) -> bool | None:
        """Plays one tick. False if the game was already over."""

    def bodies(self) -> list[Json]:
        """Each has at least `id`, `kind` and `at`."""


def serve(world: Json, start: Callable[[], Run]) -> None:
    """Answers Jostle until it has no more requests. `start` makes frame 0 of a new run."""
    output, requests = _take_standard_streams()
    session = _Session(start, output)
    methods = {"restore": "snapshot", "order": "reorder"}
    variants = [variant for variant, method in methods.items() if hasattr(session.spare, method)]
    output.write(_encode({"world": {"resumes": True, "snapshots": True, "variants": variants} | world}) + "\n")
    output.flush()
    for line in requests:
        if line.strip():
            output.write(session.answer(json.loads(line)) + "\n")
            output.flush()


def command() -> str:
    """The path of the command `jostle`: the one that pip installed, or else the one on the PATH."""
    folders = [sysconfig.get_path("scripts", scheme) for scheme in map(sysconfig.get_preferred_scheme, _SCHEMES)]
    path = shutil.which("jostle", path=os.pathsep.join([*folders, os.environ.get("PATH", "")]))
    if path is None:
        raise FileNotFoundError("the command `jostle` is not installed")
    return path


def assert_clean(adapter: str | os.PathLike[str], *options: str, edges: int = 3000, seed: int = 0) -> None:
    """The body of a test: replays the saved findings of `adapter`, then searches. `options` go to `jostle campaign`."""
    __tracebackhide__ = True
    engine = " ".join(f'"{word}"' for word in [sys.executable, os.fspath(adapter)])
    words = [command(), "campaign", "--exec", engine, "--edges", str(edges), "--seed", str(seed), *options]
    done = subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace", check=False)
    if done.returncode != 0:
        raise AssertionError(done.stdout if done.returncode == 1 else done.stdout + done.stderr)


_SCHEMES: Any = ("prefix", "user")
# Numbers and arrays of numpy have `tolist`, and the vectors of most other libraries can be iterated.
_encode = json.JSONEncoder(
    separators=(",", ":"),
    check_circular=False,
    default=lambda value: value.tolist() if hasattr(value, "tolist") else list(value),
).encode


def _take_standard_streams() -> tuple[io.TextIOBase, io.TextIOBase]:
    """From here on, what the engine prints goes to the log, even from native code, and it can read no request."""
    if port := os.environ.get("JOSTLE_PORT"):
        connection = socket.create_connection(("127.0.0.1", int(port)))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection.makefile("w", encoding="utf-8"), connection.makefile("r", encoding="utf-8")
    output, requests = os.dup(1), os.dup(0)
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.stdout.flush()
    sys.stdout = sys.stderr
    # The engine may have printed half a line as it was imported.
    os.write(output, b"\n")
    return open(output, "w", 1 << 16, encoding="utf-8"), open(requests, encoding="utf-8")


@dataclass
class _Segment:
    """The ticks from `start` to `end`. Frames are shown from `shown` on."""

    events: Sequence[Json]
    start: int
    end: int
    shown: int | None = None
    variant: str | None = None


class _Local:
    """A run in this process."""

    def __init__(self, run: Any, output: io.TextIOBase) -> None:
        self.run, self.output = run, output

    def play(self, segment: _Segment) -> bool:
        """False if the game ended early."""
        run, write, events, place = self.run, self.output.write, segment.events, 0
        extras = [name for name in ("margins", "details") if hasattr(run, name)]
        refused: list[int] = []
        for tick in range(segment.start, segment.end + 1):
            if segment.shown is not None and tick >= segment.shown:
                frame = {"tick": tick, "bodies": run.bodies()}
                if refused:
                    frame["refused"] = refused
                for name in extras:
                    frame[name] = getattr(run, name)()
                write(_encode(frame) + "\n")
            if tick == segment.end:
                break
            if segment.variant == "restore":
                run = self.run = run.snapshot()
            elif segment.variant == "order":
                run.reorder()
            refused = []
            while place < len(events) and events[place]["tick"] == tick:
                # The event may be played again, so the engine gets one that it is free to change.
                event = {key: own[:] if type(own) is list else own for key, own in events[place].items()}
                if run.apply(event) is False:
                    refused.append(place)
                place += 1
            if run.step() is False:
                return False
        return True

    def fork(self) -> "_Remote":
        """A process that holds the run as it is now."""
        ours, theirs = socket.socketpair()
        self._fork_onto(theirs, ours)
        return _Remote(ours, self.output)

    def _fork_onto(self, channel: socket.socket, *others: socket.socket) -> None:
        self.output.flush()
        # Python seeds this anew in a child.
        state = random.getstate()
        if os.fork() != 0:
            return channel.close()
        try:
            random.setstate(state)
            for other in [*others, *_Remote.channels]:
                other.close()
            _Remote.channels.clear()
            self._obey(channel)
        finally:
            os._exit(0)

    def _obey(self, channel: socket.socket) -> NoReturn:
        while True:
            _reap()
            segment = _receive(channel)
            if isinstance(segment, socket.socket):
                self._fork_onto(segment, channel)
                continue
            try:
                result: bool | str = self.play(segment)
            except Exception:
                result = _describe_error()
            self.output.flush()
            _send(channel, result)


class _Remote:
    """A run in a forked process, which writes its own frames and ends when this is dropped."""

    channels: ClassVar[set[socket.socket]] = set()

    def __init__(self, channel: socket.socket, output: io.TextIOBase) -> None:
        self.channel, self.output = channel, output
        self.channels.add(channel)

    def __del__(self) -> None:
        self.channels.discard(self.channel)
        self.channel.close()

    def play(self, segment: _Segment) -> bool:
        self.output.flush()
        _send(self.channel, segment)
        result = _receive(self.channel)
        if isinstance(result, str):
            raise _Failure(result)
        return bool(result)

    def fork(self) -> "_Remote":
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self.channel, [bytes(4)], [theirs.fileno()])
        return _Remote(ours, self.output)


class _Failure(Exception):
    """Its text is the whole of the error line."""


def _send(channel: socket.socket, message: object) -> None:
    data = pickle.dumps(message)
    channel.sendall(len(data).to_bytes(4, "little") + data)


def _receive(channel: socket.socket) -> Any:
    """A message, or the channel for a new fork."""
    size, descriptors, _, _ = socket.recv_fds(channel, 4, 1)
    if not size:
        raise _Failure("the engine's process died")
    if descriptors:
        return socket.socket(fileno=descriptors[0])
    return pickle.loads(channel.recv(int.from_bytes(size, "little"), socket.MSG_WAITALL))


def _reap() -> None:
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _describe_error() -> str:
    traceback.print_exc()
    kind, error, trace = sys.exc_info()
    place = traceback.extract_tb(trace)[-1]
    return f"{getattr(kind, '__name__', '')}: {error}, at {os.path.basename(place.filename)}:{place.lineno}"


class _PlainPickler(pickle.Pickler):
    """Refuses an object that pickles itself in a way of its own. pymunk's spaces do, and lose their contacts."""

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, type) and _has_own_pickling(type(value)):  # type: ignore[arg-type]
            raise pickle.PicklingError
        return NotImplemented


@functools.cache
def _has_own_pickling(kind: type) -> bool:
    hooks = {"__getstate__", "__reduce__", "__reduce_ex__"}
    packages = {base.__module__.split(".")[0] for base in kind.__mro__ if hooks & vars(base).keys()}
    return bool(packages - sys.stdlib_module_names - {"numpy"})


@functools.cache
def _prepare_to_fork() -> bool:
    """Only on Linux is a fork safe, and there only with one thread."""
    if sys.platform != "linux":
        return False
    import ctypes

    # A fork outlives its parent. As their reaper, this process keeps the dead ones from piling up in a container.
    set_child_subreaper = 36
    ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0)
    # Libraries such as numpy's stop their threads for a fork.
    if os.fork() == 0:
        os._exit(0)
    return True


_Live = _Local | _Remote


@dataclass
class _State:
    """The way back to frame `tick`: `revive` gives the run at frame `kept_tick`, and the rest is replayed."""

    revive: Callable[[], _Live]
    kept_tick: int = 0
    tick: int = 0
    # All of them, from frame 0.
    events: Sequence[Json] = ()
    replay_seconds: float = 0.0

    def segment_from(self, start: int) -> _Segment:
        return _Segment([event for event in self.events if event["tick"] >= start], start, self.tick)


class _Session:
    """Most snapshots are never loaded. So a state is copied or forked only once that is cheaper than replaying to it."""

    # A state is kept when its replay would take this many times as long as keeping it. Most of the cost of a fork
    # comes later, as both processes copy the pages that they touch.
    COPY_RATIO, FORK_RATIO = 4, 40

    def __init__(self, start: Callable[[], Run], output: io.TextIOBase) -> None:
        self.start, self.output = start, output
        self.spare: Run | None = start()
        self.live: tuple[_Live, _State] | None = None
        self.saved: dict[int, _State] = {}
        self.can_copy = True
        self.keeping_seconds = 0.0001

    def answer(self, request: Json) -> str:
        """Writes the frames, and gives the last line."""
        try:
            self._play(request)
        except Exception as error:
            self.live = None
            return _encode({"error": str(error) if isinstance(error, _Failure) else _describe_error()})
        return '{"end":true}'

    def _play(self, request: Json) -> None:
        live, state = self._open(request)
        for number in request.get("drop", ()):
            self.saved.pop(number, None)
        first, started = request.get("from", 0), time.perf_counter()
        segment = _Segment(request.get("events", []), state.tick, request["ticks"], first, request.get("variant"))
        if not live.play(segment):
            return
        # Frames are not written in a replay, and they are about half of the cost.
        seconds = state.replay_seconds + (time.perf_counter() - started) / 2
        events = [*state.events, *(event for event in segment.events if event["tick"] < segment.end)]
        state = _State(state.revive, state.kept_tick, segment.end, events, seconds)
        if "save" in request:
            state = self.saved[request["save"]] = self._keep(live, state)
        self.live = live, state

    def _open(self, request: Json) -> tuple[_Live, _State]:
        current, self.live = self.live, None
        if request.get("resume"):
            if current is None:
                raise _Failure("there is no run to resume")
            return current
        if "load" in request and request["load"] not in self.saved:
            raise _Failure(f"no state is saved as {request['load']}")
        state = self.saved[request["load"]] if "load" in request else _State(self._new_run)
        live = state.revive()
        if state.kept_tick < state.tick:
            live.play(state.segment_from(state.kept_tick))
        return live, state

    def _new_run(self) -> _Live:
        run, self.spare = self.spare or self.start(), None
        return _Local(run, self.output)

    def _keep(self, live: _Live, state: _State) -> _State:
        if isinstance(live, _Local) and hasattr(live.run, "snapshot"):
            copy = live.run.snapshot()
            return _State(lambda: _Local(copy.snapshot(), self.output), state.tick, state.tick, state.events)
        if state.replay_seconds < (self.COPY_RATIO if self.can_copy else self.FORK_RATIO) * self.keeping_seconds:
            return state
        started = time.perf_counter()
        revive = self._copy(live, state) or self._fork(live)
        self.keeping_seconds += (time.perf_counter() - started - self.keeping_seconds) / 4
        return _State(revive, state.tick, state.tick, state.events) if revive else state

    def _copy(self, live: _Live, state: _State) -> Callable[[], _Live] | None:
        if not (self.can_copy and isinstance(live, _Local)):
            return None
        data, bodies = io.BytesIO(), _encode(live.run.bodies())
        try:
            _PlainPickler(data, pickle.HIGHEST_PROTOCOL).dump(live.run)
        except Exception:
            self.can_copy = False
            return None
        generators = [random, *filter(None, [sys.modules.get("numpy.random")])]
        seeds = [own.getstate() if own is random else own.get_state() for own in generators]

        # It must not hold on to `state`, or every earlier copy would be kept too.
        whole = state.segment_from(0)

        def revive() -> _Live:
            for own, seed in zip(generators, seeds, strict=True):
                (own.setstate if own is random else own.set_state)(seed)
            run = pickle.loads(data.getvalue())
            # Other bodies mean that some of the state is in globals, which a copy leaves out.
            self.can_copy = self.can_copy and _encode(run.bodies()) == bodies
            if self.can_copy:
                return _Local(run, self.output)
            replayed = self._new_run()
            replayed.play(whole)
            return replayed

        return revive

    def _fork(self, live: _Live) -> Callable[[], _Live] | None:
        if not _prepare_to_fork() or len(os.listdir("/proc/self/task")) > 1:
            return None
        _reap()
        return live.fork().fork
