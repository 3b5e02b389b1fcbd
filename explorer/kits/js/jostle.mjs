// Jostle's kit for JavaScript: the engine's end of the protocol. It is one file, with no dependencies.
//
// A run has these methods:
//   apply(event)  applies one event, and gives false if it was turned down
//   step()        plays one tick, and gives false if the game was already over
//   bodies()      gives the bodies, each with at least `id`, `kind` and `at`
// It may also have:
//   margins()     your own invariants by name; each is broken when negative
//   details()     for each that is broken, its `bodies`, `at` and `message`
//   snapshot()    a copy of the run, which makes the search faster and is tested by `restore`
//   reorder()     stores the bodies in another order, for the check `order`

import { createInterface } from "node:readline";

const FLUSH_LETTERS = 1 << 16;

// Answers Jostle until it has no more requests. `start` makes frame 0 of a new run, and may be async.
export async function serve(world, start) {
  const write = process.stdout.write.bind(process.stdout);
  // From here on, what the engine prints goes to the log.
  process.stdout.write = process.stderr.write.bind(process.stderr);
  const [first, saved] = [await start(), new Map()];
  const variants = [first.snapshot && "restore", first.reorder && "order"].filter(Boolean);
  write(`\n${JSON.stringify({ world: { resumes: true, snapshots: Boolean(first.snapshot), variants, ...world } })}\n`);

  let [live, text] = [null, ""];
  const show = (line) => {
    text += `${JSON.stringify(line)}\n`;
    if (text.length < FLUSH_LETTERS && "tick" in line) return;
    write(text);
    text = "";
  };
  for await (const line of createInterface({ input: process.stdin })) {
    if (!line.trim()) continue;
    const request = JSON.parse(line);
    try {
      const run = request.resume ? live : "load" in request ? saved.get(request.load)?.snapshot() : await start();
      live = null;
      if (!run) throw new Error("there is no such state to go on from");
      request.drop?.forEach((number) => saved.delete(number));
      live = play(run, request, show);
      if (live && "save" in request) saved.set(request.save, live.snapshot());
      show({ end: true });
    } catch (error) {
      live = null;
      console.error(error);
      show({ error: String(error) });
    }
  }
  // The engine may have timers of its own that would keep the process alive.
  write("", () => process.exit());
}

// Gives the run at its last frame, or null if the game ended early.
function play(run, { events = [], from = 0, ticks, variant, resume, load }, show) {
  let [place, refused] = [0, undefined];
  for (let tick = resume || load !== undefined ? from : 0; ; tick++) {
    if (tick >= from) show({ tick, bodies: run.bodies(), refused, margins: margins(run), details: run.details?.() });
    if (tick >= ticks) return run;
    if (variant === "restore") run = run.snapshot();
    if (variant === "order") run.reorder();
    for (refused = undefined; events[place]?.tick === tick; place++) {
      if (run.apply(events[place]) === false) (refused ??= []).push(place);
    }
    if (run.step() === false) return null;
  }
}

// JSON has null for what is not a finite number, and a margin of null would say nothing.
function margins(run) {
  const finite = (margin) => (margin === Infinity ? Number.MAX_VALUE : Number.isNaN(margin) || margin === -Infinity ? -Number.MAX_VALUE : margin);
  return run.margins && Object.fromEntries(Object.entries(run.margins()).map(([name, margin]) => [name, finite(margin)]));
}
