// Draws the explorer's edges. The scripts beside this page call `tree.head`, `tree.scene`, `tree.lines` and `tree.inputs`.

const [PARTS, POLL_MS, BUDGET_MS, MAX_BUTTONS] = [9999, 1000, 25, 60];
const state = { head: null, scene: null, chunks: [], inputs: new Map(), failing: [], buttons: new Map(), count: 0, chosen: null, timer: null, raster: null };
let map;

function load(name) {
  return new Promise((resolve) => {
    const script = Object.assign(document.createElement("script"), { src: name, async: false });
    script.onload = script.onerror = () => resolve(script.remove());
    document.head.append(script);
  });
}

const tree = {
  head(head) {
    if (state.head && state.head.run !== head.run) location.reload();
    state.head = head;
  },
  scene(scene) {
    state.scene = scene;
    map = new WorldMap(byId("map"), scene.backdrop, draw, chooseNear);
  },
  lines(number, { lines, broke }) {
    if (number !== state.chunks.length) return;
    const chunk = { number, first: state.count, lines: Uint16Array.from(lines), broke: new Map(broke) };
    state.chunks.push(chunk);
    state.count += lines.length / 4;
    for (const [place, invariant] of broke) addFailing({ chunk, place }, invariant);
  },
  inputs(number, inputs) {
    state.inputs.set(number, inputs);
  },
};

function addFailing(edge, invariant) {
  state.failing.push(edge);
  const alike = state.buttons.get(invariant) ?? 0;
  if (alike >= 6 || byId("failing").childElementCount >= MAX_BUTTONS) return;
  state.buttons.set(invariant, alike + 1);
  byId("failures").hidden = false;
  const textContent = `✗ ${invariant} ${edge.chunk.first + edge.place}`;
  byId("failing").append(Object.assign(document.createElement("button"), { textContent, title: invariant, onclick: () => choose(edge) }));
}

async function follow() {
  await load(`head.js?${Date.now()}`);
  const { head } = state;
  if (head && !map) await load(`scene-${head.key}.js`);
  // They load side by side, and run in order.
  const numbers = Array.from({ length: head?.chunks ?? 0 }, (_, number) => number).slice(state.chunks.length);
  await Promise.all(numbers.map((number) => load(`lines-${head.key}-${number}.js`)));
  if (map) {
    const [kept, grown] = [state.count, head.grown_edges].map((count) => count.toLocaleString("en"));
    const all = kept === grown ? `${kept} edges` : `${kept} of ${grown} edges (the first ones, then the ways to failures)`;
    byId("count").textContent = `${all}, ${state.failing.length.toLocaleString("en")} failing${head.is_growing ? ", and growing" : ""}`;
    map.redraw();
  }
  setTimeout(follow, head?.is_growing ? POLL_MS : 5 * POLL_MS);
}

const shownCount = () => Math.round(state.count * byId("scrub").value ** 3);

// An edge's two ends, in the world's units.
function endsOf({ chunk, place }) {
  const [x0, y0, x1, y1] = state.scene.backdrop.bounds;
  return [0, 1, 2, 3].map((part) => (part % 2 ? y0 : x0) + chunk.lines[4 * place + part] / PARTS * (part % 2 ? y1 - y0 : x1 - x0));
}

// The scale and the offset from stored coordinates to the canvas.
function projection() {
  const [x0, y0, x1, y1] = state.scene.backdrop.bounds;
  return [(x1 - x0) * map.scale / PARTS, (y1 - y0) * map.scale / PARTS, map.x(x0), map.y(y0)];
}

// Counts the edges on each pixel, a slice of time a frame. A canvas would take seconds over a million lines.
function rasterise(count) {
  const [width, height, [sx, sy, ox, oy]] = [map.width, map.height, projection()];
  const view = [width, height, sx, ox, oy].join();
  if (state.raster?.view !== view || state.raster.drawn > count) state.raster = { view, drawn: 0, hits: new Uint32Array(width * height) };
  const [raster, deadline] = [state.raster, performance.now() + BUDGET_MS];
  for (const { first, lines } of state.chunks) {
    for (; raster.drawn < Math.min(count, first + lines.length / 4); raster.drawn++) {
      if (raster.drawn % 1024 === 0 && performance.now() > deadline) return map.redraw();
      const at = 4 * (raster.drawn - first);
      const x = lines[at] * sx + ox, y = lines[at + 1] * sy + oy, dx = lines[at + 2] * sx + ox - x, dy = lines[at + 3] * sy + oy - y;
      const steps = Math.max(Math.abs(dx), Math.abs(dy), 1);
      // Only the part within the canvas is walked, along the longer axis.
      const [start, run, side] = Math.abs(dx) > Math.abs(dy) ? [x, dx, width] : [y, dy, height];
      const [from, to] = run < 0 ? [start - side, start] : [-start, side - start];
      for (let step = Math.max(0, from); step <= Math.min(steps, to); step++) {
        const column = x + dx * step / steps, row = y + dy * step / steps;
        if (column >= 0 && column < width && row >= 0 && row < height) raster.hits[(row | 0) * width + (column | 0)]++;
      }
    }
  }
}

function drawEdges(pen, count) {
  rasterise(count);
  const [image, { hits }] = [new ImageData(map.width, map.height), state.raster];
  const ink = parseInt(colour("team0").slice(1), 16);
  let [sum, lit] = [0, 1];
  for (const count of hits) if (count) [sum, lit] = [sum + count, lit + 1];
  const [pixels, rgb, top] = [new Uint32Array(image.data.buffer), ink >> 16 | ink & 0xff00 | (ink & 0xff) << 16, Math.log(2 + 8 * sum / lit)];
  for (let at = 0; at < hits.length; at++) if (hits[at]) pixels[at] = rgb | Math.min(255, 255 * (Math.log(1 + hits[at]) / top) ** 1.5 + 20) << 24;
  const layer = new OffscreenCanvas(map.width, map.height);
  layer.getContext("2d").putImageData(image, 0, 0);
  pen.drawImage(layer, 0, 0);
}

function drawUnreached(pen) {
  const [{ side, rows }, [x0, y0, x1, y1]] = [state.head.coverage, state.scene.backdrop.bounds];
  const hatch = new OffscreenCanvas(6, 6);
  const hatchPen = hatch.getContext("2d");
  stroke(hatchPen, colour("team1"), 1, [], () => [[0, 6], [6, 0]].forEach((end) => hatchPen.lineTo(...end)));
  pen.fillStyle = pen.createPattern(hatch, "repeat");
  rows.forEach((row, line) => {
    for (const run of row.matchAll(/\.+/g)) {
      const [left, top] = [map.x(x0 + run.index * side), map.y(y0 + line * side)];
      const [right, bottom] = [map.x(Math.min(x1, x0 + (run.index + run[0].length) * side)), map.y(Math.min(y1, y0 + (line + 1) * side))];
      pen.fillRect(left, top, right - left, bottom - top);
    }
  });
}

function trace(pen, edge, arm) {
  const [x0, y0, x1, y1] = endsOf(edge);
  pen.moveTo(map.x(x0), map.y(y0));
  pen.lineTo(map.x(x1), map.y(y1));
  if (edge.chunk.broke.has(edge.place)) cross(pen, map.x(x1), map.y(y1), arm);
  else circle(pen, map.x(x1), map.y(y1), arm / 2);
}

function draw(pen) {
  if (!map.width || !map.height) return;
  if (byId("unreached").checked && !state.scene.is_side_view) drawUnreached(pen);
  drawEdges(pen, shownCount());
  stroke(pen, colour("faint"), 1.5, [], () => state.scene.standing.forEach(([[x, y], radius]) => {
    circle(pen, map.x(x), map.y(y), radius * map.scale);
  }));
  const count = shownCount();
  const failing = state.failing.filter((edge) => edge.chunk.first + edge.place < count);
  for (const edge of failing.slice(0, 3000)) stroke(pen, colour("bad"), failing.length > 300 ? 1 : 2, [], () => trace(pen, edge, 4));
  if (!state.chosen) return;
  stroke(pen, colour("ink"), 1.5, [4, 3], () => state.chosen.way.forEach((edge) => trace(pen, edge, 4)));
  stroke(pen, colour("ink"), 6, [], () => trace(pen, state.chosen.edge, 7));
  stroke(pen, colour(state.chosen.edge.chunk.broke.has(state.chosen.edge.place) ? "bad" : "team0"), 3, [], () => trace(pen, state.chosen.edge, 7));
}

function chooseNear(x, y) {
  const [[sx, sy, ox, oy], count] = [projection(), shownCount()];
  let [nearest, least] = [null, 12];
  for (const chunk of state.chunks) {
    const { lines } = chunk;
    for (let place = 0; place < Math.min(lines.length / 4, count - chunk.first); place++) {
      const ax = lines[4 * place] * sx + ox - x, ay = lines[4 * place + 1] * sy + oy - y;
      const dx = lines[4 * place + 2] * sx + ox - x - ax, dy = lines[4 * place + 3] * sy + oy - y - ay;
      const share = clamp(-(ax * dx + ay * dy) / (dx * dx + dy * dy || 1), 0, 1);
      const distance = Math.sqrt((ax + share * dx) ** 2 + (ay + share * dy) ** 2);
      // A failing edge is what one wants, and it is drawn on top.
      const rank = distance < 6 && chunk.broke.has(place) ? distance - 6 : distance;
      if (rank < least) [nearest, least] = [{ chunk, place }, rank];
    }
  }
  if (nearest) choose(nearest);
}

async function choose(edge) {
  const { chunk, place } = edge;
  if (!state.inputs.has(chunk.number)) await load(`inputs-${state.head.key}-${chunk.number}.js`);
  const [inputs, places] = [state.inputs.get(chunk.number), []];
  if (!inputs) return;
  for (let at = place; at !== null; at = inputs[at][0]) places.unshift(at);
  const [, ticks, own] = inputs[place];
  const events = places.flatMap((at) => inputs[at][2]).filter((event) => event.tick < ticks);
  const lines = events.map((event) => `\n  ${JSON.stringify(event)}`);
  const text = `{"engine": ${JSON.stringify(state.scene.name)}, "ticks": ${ticks}, "events": [${lines.join(",")}\n]}\n`;
  state.chosen = { edge, way: places.map((at) => ({ chunk, place: at })) };
  byId("heading").textContent = `Edge ${chunk.first + place}`;
  const outcome = chunk.broke.has(place) ? `✗ It broke ${chunk.broke.get(place)} at tick ${ticks}.` : `✓ It held to tick ${ticks}.`;
  byId("outcome").textContent = `${outcome} The last ${Math.min(own.length, events.length)} of these ${events.length} events are its own.`;
  byId("input").textContent = text;
  byId("download").href = `data:application/json,${encodeURIComponent(text)}`;
  [byId("edge").hidden, byId("unselected").hidden] = [false, true];
  const [[x0, y0, x1, y1], bounds] = [endsOf(edge), state.scene.backdrop.bounds];
  const room = Math.min((bounds[2] - bounds[0]) / 6, 16 * state.scene.radius);
  map.fit([Math.min(x0, x1) - room, Math.min(y0, y1) - room, Math.max(x0, x1) + room, Math.max(y0, y1) + room]);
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

byId("play").onclick = () => play(!state.timer);
byId("scrub").oninput = byId("unreached").onchange = () => map?.redraw();
byId("whole").onclick = () => map?.fit(state.scene.backdrop.bounds);
follow();
