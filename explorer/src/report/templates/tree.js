// Follows a search, and steps through its failures. The scripts beside this page call the functions of `tree`.

const [POLL_MS, SILENCE_MS, MAX_CROSSES] = [1000, 15000, 3000];
const ACROSS_RUNS = ["determinism", "restore", "order", "mirror", "bystander", "spawn-order"];
const NEEDS_SEARCH = ["trapped", "unreached"];
// Each id that a finding has had, with the one that it has now and its invariant.
const findings = new Map(JSON.parse(byId("findings").textContent));
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function load(name) {
  return new Promise((resolve) => {
    const script = element("script", { src: name, async: false });
    script.onload = script.onerror = () => resolve(script.remove());
    document.head.append(script);
  });
}

const tree = {
  head(keys) {
    if ([...state.parts.keys()].some((key) => !keys.includes(key))) location.reload();
    state.keys = keys;
  },
  part(head) {
    if (!state.parts.has(head.key)) state.parts.set(head.key, { chunks: [], count: 0, failures: 0 });
    state.parts.get(head.key).head = head;
  },
  scene(scene) {
    state.scene = { ...scene, cells: unpack(scene.cells, Uint16Array) };
    map = new WorldMap(byId("map"), scene.backdrop, draw, chooseNear);
  },
  lines([key, number, packed, failures]) {
    const [part, stream, starts] = [state.parts.get(key), unpack(packed, Uint16Array), []];
    if (number !== part.chunks.length) return;
    for (let at = 0; at < stream.length; at++) if (at === 0 || stream[at - 1] === END) starts.push(at);
    const chunk = { part, number, first: part.count, stream, starts };
    part.chunks.push(chunk);
    part.count += starts.length;
    for (const failure of failures) state.failures.push({ ...failure, chunk, number: part.failures++ });
  },
  inputs([key, number, inputs]) {
    state.parts.get(key).chunks[number].inputs = inputs;
  },
};

async function follow() {
  await load(`head.js?${Date.now()}`);
  await Promise.all((state.keys ?? []).map((key) => load(`part-${key}.js?${Date.now()}`)));
  const parts = [...state.parts.values()];
  if (parts.length && !map) await load(`scene-${parts[0].head.key}.js`);
  // They load side by side, and run in order.
  const names = ({ head, chunks }) => Array.from({ length: head.chunks }, (_, number) => `lines-${head.key}-${number}.js`).slice(chunks.length);
  await Promise.all(parts.flatMap(names).map(load));
  if (map) {
    showProgress(parts);
    listFailures();
    map.redraw();
  }
  setTimeout(follow, parts.every((part) => part.head.growth !== "running") ? 3 * POLL_MS : POLL_MS);
}

function showProgress(parts) {
  const sum = (of) => parts.reduce((all, part) => all + of(part), 0);
  const [kept, grown, failing] = [sum((part) => part.count), sum((part) => part.head.grown_edges), sum((part) => part.head.failing_edges)];
  const drawn = new Set(state.failures.map(({ chunk, place }) => `${chunk.part.head.key} ${chunk.first + place}`)).size;
  const shards = parts[0].head.shard.endsWith("/1") ? "" : `, from ${parts.length} of ${parts[0].head.shard.split("/")[1]} shards`;
  const left = kept < grown ? `. Drawn: ${counted(kept, "edge")}, with ${drawn < failing ? drawn.toLocaleString("en") : "all"} of the failing.` : ".";
  byId("count").textContent = `${counted(grown, "edge")}, ${failing.toLocaleString("en")} failing${shards}${left}`;
  const growths = parts.map(({ head }) => (head.growth === "running" && Date.now() - Date.parse(head.updated) > SILENCE_MS ? "dead" : head.growth));
  const words = { running: "running", dead: "dead: it stopped without a word", failed: "stopped by an error", interrupted: "interrupted", finished: "finished" };
  const growth = Object.keys(words).find((own) => growths.includes(own));
  Object.assign(byId("growth"), { hidden: false, textContent: words[growth], className: `badge ${{ running: "", finished: "passed" }[growth] ?? "known"}` });
}

// A finding that was saved after this page was written is not in its list.
function findingOf({ chunk: { part }, number, invariant }) {
  const id = part.head.findings[number];
  return findings.get(id) ?? (id && state.wasRunning ? [id, invariant] : null);
}

// Groups the failures by finding, and those that have none by invariant.
function listFailures() {
  state.wasRunning ||= [...state.parts.values()].some((part) => part.head.growth === "running");
  const groups = Map.groupBy(state.failures, (failure) => findingOf(failure)?.[0] ?? failure.invariant);
  const sorted = [...groups.values()].sort((a, b) => !findingOf(a[0]) - !findingOf(b[0]));
  const signature = [...groups].map(([key, own]) => [key, own.length]).join();
  if (signature === state.signature) return;
  Object.assign(state, { signature, order: sorted.flat() });
  byId("failures").hidden = byId("stepper").hidden = !state.failures.length;
  byId("failing").replaceChildren(...sorted.map((own) => {
    const finding = findingOf(own[0]);
    const title = [...new Set(own.map((failure) => failure.invariant))].join(", ");
    const link = finding ? element("a", { href: `../../pages/${encodeURIComponent(finding[0])}.html` }, "its finding") : element("span", { className: "hint" }, "no finding");
    return element("li", {}, element("button", { onclick: () => choose(own[0]) }, `✗ ${title} × ${own.length}`), " ", link);
  }));
  showPosition();
}

function showPosition() {
  const place = state.order.indexOf(state.chosen?.edge);
  byId("position").value = place < 0 ? counted(state.order.length, "failure") : `${place + 1} of ${state.order.length}: ${state.chosen.edge.invariant}`;
}

const isShown = ({ chunk, place, at }) => chunk.first + place < shownCount(chunk.part) && (!at || at[2] >= map.heights[0] && at[2] <= map.heights[1]);

function draw(pen) {
  drawEdges(pen);
  const [matrix, heights] = [gridMatrix(), gridHeights()];
  const trace = ({ chunk, place, at }, arm) => {
    eachLine(chunk, place, matrix, heights, (x, y, toX, toY) => [pen.moveTo(x, y), pen.lineTo(toX, toY)]);
    if (at) cross(pen, ...map.place(at).slice(0, 2), arm);
  };
  stroke(pen, colour("faint"), 1.5, [], () => state.scene.standing.forEach(([at, radius]) => circle(pen, ...map.place(at).slice(0, 2), radius * map.scale)));
  const failures = state.failures.filter(isShown);
  pen.globalAlpha = state.chosen ? 0.3 : 1;
  for (const failure of failures.slice(0, MAX_CROSSES)) stroke(pen, colour("bad"), failures.length > 300 ? 1 : 2, [], () => trace(failure, 4));
  pen.globalAlpha = 1;
  if (!state.chosen) return;
  stroke(pen, colour("ink"), 1.5, [4, 3], () => state.chosen.way.forEach((edge) => trace(edge)));
  stroke(pen, colour("ink"), 6, [], () => trace(state.chosen.edge, 8));
  stroke(pen, colour(state.chosen.edge.invariant ? "bad" : "team0"), 3, [], () => trace(state.chosen.edge, 8));
}

const failuresOf = ({ chunk, place }) => state.failures.filter((failure) => failure.chunk === chunk && failure.place === place);

// A cross is what one wants, and it is drawn on top.
function chooseNear(x, y) {
  const away = ({ at }) => (at ? Math.hypot(map.place(at)[0] - x, map.place(at)[1] - y) : Infinity);
  const edge = state.failures.filter((failure) => isShown(failure) && away(failure) < 7).sort((a, b) => away(a) - away(b))[0] ?? edgeNear(x, y);
  choose(edge?.invariant || !edge ? edge : failuresOf(edge)[0] ?? edge);
}

// From the root, each with its input.
async function wayTo({ chunk: { part, first }, place }) {
  const way = [];
  for (let number = first + place; number !== null; number = way[0].input[0]) {
    const chunk = part.chunks.findLast((own) => own.first <= number);
    if (!chunk.inputs) await load(`inputs-${part.head.key}-${chunk.number}.js`);
    way.unshift({ chunk, place: number - chunk.first, input: chunk.inputs[number - chunk.first] });
  }
  return way;
}

async function choose(edge) {
  const way = edge && await wayTo(edge);
  state.chosen = edge && { edge, way };
  byId("edge").hidden = !edge;
  map.subject = null;
  showPosition();
  if (!edge) return map.redraw();
  const [[, ticks, own], failures] = [way.at(-1).input, failuresOf(edge)];
  const events = way.flatMap((step) => step.input[2]).filter((event) => event.tick < ticks);
  const lists = { compare: failures.map((failure) => failure.invariant).filter((name) => ACROSS_RUNS.includes(name)), restores: failures.flatMap((failure) => failure.restores) };
  const fields = Object.entries({ engine: state.scene.name, ticks, ...lists }).filter(([, value]) => value.length !== 0);
  const head = fields.map(([name, value]) => `"${name}": ${JSON.stringify(value)}`).join(", ");
  const text = `{${head}, "events": [${events.map((event) => `\n  ${JSON.stringify(event)}`).join(",")}\n]}\n`;
  const broke = (all) => all.map((failure) => `${failure.invariant} at tick ${failure.tick}`).join(", and ");
  const earlier = failures.length ? [] : way.flatMap(failuresOf).slice(0, 1);
  const outcome = failures.length ? `✗ It broke ${broke(failures)}.` : earlier.length ? `✗ An edge before it broke ${broke(earlier)}.` : `✓ It held to tick ${ticks}.`;
  byId("heading").textContent = `Edge ${edge.chunk.first + edge.place}`;
  byId("outcome").textContent = `${outcome} Of its ${counted(events.length, "event")}, it added ${Math.min(own.length, events.length)}.`;
  byId("runnable").hidden = NEEDS_SEARCH.includes(edge.invariant);
  byId("searched").hidden = !byId("runnable").hidden;
  byId("input").textContent = text;
  byId("download").href = `data:application/json,${encodeURIComponent(text)}`;
  const points = [...cornersOf(edge), ...edge.at ? [edge.at] : []];
  if (!points.length) return map.redraw();
  if (map.level) map.subject = { at: points.at(-1), ceiling: points.reduce((most, point) => Math.max(most, point[2]), -Infinity) + 0.9 * map.level.tallness };
  map.fit(points, 16 * state.scene.radius);
}

function stepFailure(by) {
  const [{ order }, place] = [state, state.order?.indexOf(state.chosen?.edge)];
  if (order?.length) choose(order.at(place < 0 ? Math.min(by, 0) : (place + by) % order.length));
}

function play(isOn) {
  const scrub = byId("scrub");
  clearInterval(state.timer);
  byId("play").textContent = isOn ? "Pause" : "Play its growth";
  if (isOn && scrub.valueAsNumber === 1) scrub.value = 0;
  state.timer = isOn ? setInterval(() => {
    scrub.value = scrub.valueAsNumber + 0.005;
    map?.redraw();
    if (scrub.valueAsNumber === 1) play(false);
  }, 40) : null;
}

const actions = { play: () => play(!state.timer), next: () => stepFailure(1), previous: () => stepFailure(-1), close: () => map && choose(null) };
for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
onKeys({ n: actions.next, p: actions.previous, Escape: actions.close });
byId("scrub").oninput = byId("unreached").onchange = () => map?.redraw();
follow();
