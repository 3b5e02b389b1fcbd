// Plays a trace: the frames of one run, and of a second where two differ.

const { traces: [trace, secondTrace], violations } = JSON.parse(byId("data").textContent);
const STATES = ["moving", "holding", "forced", "ghost"];
const [ROW, TRAIL_TICKS, MAX_TRAILS, MAX_LABELS] = [9, 80, 150, 24];
const firstTick = trace.frames[0].tick;
const lastShot = trace.frames.length - 1;
const now = { frame: 0, violation: null, culprits: [], selected: null, invariant: "", timer: null };
const shown = (number) => String(Number(number.toPrecision(7)));

const unpacked = new Map();
// The bodies of a frame, by id. The last few hundred frames are kept, for the trails.
function bodiesOf(frame, { infos } = trace) {
  if (!unpacked.has(frame)) {
    if (unpacked.size > 3 * TRAIL_TICKS) unpacked.delete(unpacked.keys().next().value);
    const [bodies, rows] = [new Map(), frame.rows];
    for (let at = 0; at < rows.length; at += ROW) {
      const info = infos[rows[at]];
      const goal = rows[at + 5] === null ? null : [rows[at + 5], rows[at + 6]];
      bodies.set(info.id, { info, x: rows[at + 1], y: rows[at + 2], state: STATES[rows[at + 3]], hp: rows[at + 4], goal, angle: rows[at + 7], height: rows[at + 8] });
    }
    unpacked.set(frame, bodies);
  }
  return unpacked.get(frame);
}

// Where one body is in a frame, without unpacking the others.
function placeOf(id, frame) {
  for (let at = 0; at < frame.rows.length; at += ROW) {
    if (trace.infos[frame.rows[at]].id === id) return [frame.rows[at + 1], frame.rows[at + 2]];
  }
}

function trailOf(id, end = now.frame) {
  const [x0, y0, x1, y1] = trace.backdrop.bounds;
  const trail = [];
  for (let frame = end; frame >= Math.max(0, end - TRAIL_TICKS); frame--) {
    const [place, last] = [placeOf(id, trace.frames[frame]), trail.at(-1)];
    const wraps = place && last && trace.backdrop.wraps && (Math.abs(place[0] - last[0]) > (x1 - x0) / 2 || Math.abs(place[1] - last[1]) > (y1 - y0) / 2);
    if (!place || wraps) break;
    trail.push(place);
  }
  return trail;
}

const isMarked = (body) => now.culprits.includes(body.info.id) || body.info.id === now.selected;

// Its outline, scaled by `share` and then grown by `more` pixels.
function shape(pen, { x, y, info, angle }, more = 0, share = 1) {
  const radius = Math.max(1, info.radius * map.scale * share);
  if (!info.half_extents) return circle(pen, map.x(x), map.y(y), radius + more);
  const [width, height] = info.half_extents.map((radii) => radii * radius + more);
  pen.save();
  pen.translate(map.x(x), map.y(y));
  pen.rotate(angle);
  pen.rect(-width, -height, 2 * width, 2 * height);
  pen.restore();
}

function drawSign(pen, body) {
  const [x, y, arm] = [map.x(body.x), map.y(body.y), Math.min(7, body.info.radius * map.scale / 3)];
  if (arm < 1.5 || body.info.speed === 0) return;
  if (body.info.layer !== trace.main_layer) shape(pen, body, 0, 0.75);
  if (body.state === "holding") pen.rect(x - arm / 2, y - arm / 2, arm, arm);
  if (body.state === "forced") cross(pen, x, y, arm);
  if (body.state !== "moving") return;
  const last = now.frame > 0 && bodiesOf(trace.frames[now.frame - 1]).get(body.info.id);
  const hasMoved = last && (last.x !== body.x || last.y !== body.y);
  const angle = hasMoved ? Math.atan2(body.y - last.y, body.x - last.x) : body.goal ? Math.atan2(body.goal[1] - body.y, body.goal[0] - body.x) : 0;
  pen.moveTo(x + arm * Math.cos(angle + 2.4), y + arm * Math.sin(angle + 2.4));
  pen.lineTo(x + arm * Math.cos(angle), y + arm * Math.sin(angle));
  pen.lineTo(x + arm * Math.cos(angle - 2.4), y + arm * Math.sin(angle - 2.4));
}

function drawTeam(pen, bodies, ink, isFew) {
  const followed = bodies.filter((body) => body.info.speed > 0 && (isFew || isMarked(body)));
  pen.globalAlpha = 0.7;
  stroke(pen, ink, 1.5, [], () => followed.forEach((body) => {
    trailOf(body.info.id).forEach(([x, y], place) => pen[place ? "lineTo" : "moveTo"](map.x(x), map.y(y)));
  }));
  stroke(pen, ink, 1, [2, 6], () => followed.filter((body) => body.goal).forEach((body) => {
    pen.moveTo(map.x(body.x), map.y(body.y));
    pen.lineTo(map.x(body.goal[0]), map.y(body.goal[1]));
    circle(pen, map.x(body.goal[0]), map.y(body.goal[1]), 4);
  }));
  pen.fillStyle = ink;
  // One path for each body: a browser is far slower on one path of thousands that overlap.
  for (const body of bodies) {
    pen.globalAlpha = isFew ? 1 : body.state === "ghost" ? 0.2 : 0.55;
    pen.beginPath();
    if (isFew) stroke(pen, ink, 1.5, body.state === "ghost" ? [4, 3] : [], () => shape(pen, body));
    else shape(pen, body);
    if (isFew) pen.globalAlpha = body.info.speed === 0 ? 0.55 : body.state === "ghost" ? 0.06 : 0.2;
    pen.fill();
  }
  pen.globalAlpha = 1;
  stroke(pen, ink, 1.5, [], () => followed.forEach((body) => drawSign(pen, body)));
}

function drawLabels(pen, bodies) {
  Object.assign(pen, { font: "13px system-ui, sans-serif", textAlign: "center", fillStyle: colour("ink"), strokeStyle: colour("ground"), lineWidth: 4 });
  pen.setLineDash([]);
  const taken = [];
  for (const body of bodies.sort((a, b) => isMarked(b) - isMarked(a))) {
    const text = `${body.info.kind} ${body.info.name ?? `#${body.info.id}`}`;
    const [x, reach, half] = [map.x(body.x), body.info.radius * map.scale, pen.measureText(text).width / 2];
    const isFree = (y) => taken.every((other) => Math.abs(other.y - y) > 14 || Math.abs(other.x - x) > other.half + half);
    const y = [map.y(body.y) - reach - 12, map.y(body.y) + reach + 22].find(isFree);
    if (y === undefined) continue;
    taken.push({ x, y, half });
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }
}

function draw(pen) {
  const isSeen = ({ x, y, info }) => Math.abs(map.x(x) - map.width / 2) < map.width / 2 + info.radius * map.scale
    && Math.abs(map.y(y) - map.height / 2) < map.height / 2 + info.radius * map.scale;
  const all = bodiesOf(trace.frames[now.frame]);
  const bodies = [...all.values()].filter(isSeen);
  const isFew = bodies.length <= MAX_TRAILS && bodies.length * all.size < 50000;
  for (const team of [0, 1]) drawTeam(pen, bodies.filter((body) => body.info.team % 2 === team), colour(`team${team}`), isFew);
  const second = secondTrace?.frames[now.frame];
  if (second) stroke(pen, colour("ink"), 1.5, [6, 4], () => bodiesOf(second, secondTrace).forEach((body) => shape(pen, body)));
  stroke(pen, colour("bad"), 3.5, [], () => bodies.filter((body) => now.culprits.includes(body.info.id)).forEach((body) => shape(pen, body, 5)));
  stroke(pen, colour("ink"), 1, [], () => bodies.filter((body) => body.info.id === now.selected).forEach((body) => shape(pen, body, 9)));
  drawLabels(pen, bodies.filter((body) => isMarked(body) || bodies.length <= MAX_LABELS && body.info.name));
  drawPlot();
}

// An invariant that holds or breaks outright has no readings, so its margin is drawn as 1, then -1.
function marginsOf(invariant) {
  const place = trace.invariants.indexOf(invariant);
  const read = trace.frames.map((frame) => frame.margins.find((margin) => margin[0] === place)?.[1] ?? null);
  const broken = violations.find(([violation]) => violation.invariant === invariant)?.[0];
  return place < 0 && broken ? trace.frames.map((frame) => (frame.tick < broken.tick ? 1 : -1)) : read;
}

function drawPlot() {
  const [canvas, pen] = [byId("plot"), prepare(byId("plot"))];
  const x = (frame) => 44 + (canvas.clientWidth - 56) * frame / Math.max(1, lastShot);
  const y = (margin) => 10 + (canvas.clientHeight - 20) * (1 - clamp(margin, -0.4, 1)) / 1.4;
  pen.fillStyle = colour("panel");
  pen.fillRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  pen.fillStyle = colour("bad-wash");
  pen.fillRect(0, y(0), canvas.clientWidth, canvas.clientHeight);
  Object.assign(pen, { font: "12px system-ui, sans-serif", fillStyle: colour("faint") });
  pen.fillText("1", 8, y(1) + 5);
  pen.fillText("limit", 8, y(0) + 4);
  stroke(pen, colour("bad"), 1, [5, 3], () => [x(0), canvas.clientWidth].forEach((end) => pen.lineTo(end, y(0))));
  stroke(pen, colour("team0"), 2, [], () => now.margins.forEach((margin, frame) => {
    if (margin === null) return;
    if ((now.margins[frame - 1] ?? null) === null) pen.moveTo(x(frame) - 1, y(margin));
    pen.lineTo(x(frame), y(margin));
  }));
  if (now.violation) stroke(pen, colour("bad"), 2.5, [], () => cross(pen, x(failingShot()), y(now.margins[failingShot()] ?? 0), 5));
  stroke(pen, colour("ink"), 1, [], () => [0, canvas.clientHeight].forEach((end) => pen.lineTo(x(now.frame), end)));
}

function showFigures() {
  const body = bodiesOf(trace.frames[now.frame]).get(now.selected);
  const point = (place) => place && `(${trace.axes.map(([axis, sign]) => (axis < place.length ? shown(sign * place[axis]) : "…")).join(", ")})`;
  const before = body && now.frame > 0 && placeOf(now.selected, trace.frames[now.frame - 1]);
  const others = secondTrace?.frames[now.frame] && body ? [...bodiesOf(secondTrace.frames[now.frame], secondTrace).values()] : [];
  const away = (other) => Math.hypot(other.x - body.x, other.y - body.y);
  const twin = others.filter((other) => other.info.kind === body.info.kind).sort((a, b) => away(a) - away(b))[0];
  const figures = body ? {
    kind: body.info.kind, name: body.info.name, id: body.info.id, team: body.info.team, layer: body.info.layer, state: body.state,
    at: point([body.x, body.y, body.height]), "second run": twin && point([twin.x, twin.y, twin.height]) + (twin.hp === body.hp ? "" : `, ${twin.hp} hp`), goal: point(body.goal),
    step: before ? shown(Math.hypot(body.x - before[0], body.y - before[1])) : null, speed: body.info.speed, radius: body.info.radius, hp: body.hp,
    angle: body.info.half_extents && shown(body.angle), debug: JSON.stringify(trace.frames[now.frame].debug?.find(([id]) => id === body.info.id)?.[1]),
  } : {};
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  const known = Object.entries(figures).filter(([, value]) => value !== null && value !== undefined);
  byId("figures").replaceChildren(...known.flatMap(([name, value]) => [element("dt", name), element("dd", value)]));
  byId("unselected").hidden = Boolean(body);
}

function seek(frame) {
  now.frame = byId("scrub").value = clamp(Math.round(frame), 0, lastShot);
  const { tick, events = [] } = trace.frames[now.frame];
  byId("tick").value = `tick ${tick}${tick === now.violation?.tick ? " ✗" : ""}`;
  const margin = now.margins[now.frame];
  byId("margin").value = margin === null ? "not exercised on this tick" : margin.toFixed(3) + (margin < 0 ? " ✗ broken" : "");
  byId("events").textContent = events.slice(0, 50).map((event) => JSON.stringify(event)).join("\n");
  byId("happened").hidden = !events.length;
  showFigures();
  map.redraw();
}

const failingShot = () => clamp(now.violation.tick - firstTick, 0, lastShot);

function focus() {
  const end = now.violation ? failingShot() : lastShot;
  const bodies = [...bodiesOf(trace.frames[end]).values()];
  const subjects = bodies.filter((body) => (now.culprits.length ? now.culprits.includes(body.info.id) : body.info.speed > 0));
  if (!now.violation || !subjects.length || subjects.length > MAX_TRAILS) return map.fit(trace.backdrop.bounds);
  const [places, room] = [subjects.flatMap((body) => trailOf(body.info.id, end)), 7 * subjects[0].info.radius];
  const [xs, ys] = [0, 1].map((axis) => places.map((place) => place[axis]));
  map.fit([Math.min(...xs) - room, Math.min(...ys) - room, Math.max(...xs) + room, Math.max(...ys) + room]);
}

function chooseInvariant(invariant) {
  byId("invariant").value = invariant;
  now.margins = marginsOf(invariant);
}

function chooseViolation(place) {
  [now.violation, now.culprits] = violations[place] ?? [null, []];
  now.selected = now.culprits[0] ?? null;
  chooseInvariant(now.violation?.invariant ?? trace.invariants[0]);
  focus();
  // Two runs are worth seeing where they first differ. One is, just before it goes wrong.
  const hasCulprits = now.violation && now.culprits.every((id) => placeOf(id, trace.frames[Math.max(0, failingShot() - 1)]));
  seek(now.violation ? failingShot() - (secondTrace || !hasCulprits ? 0 : 1) : 0);
}

function play(isOn) {
  clearInterval(now.timer);
  byId("play").textContent = isOn ? "Pause" : "Play";
  if (isOn && now.frame >= lastShot - 1) seek(0);
  const pace = Number(byId("pace").value);
  now.timer = isOn ? setInterval(() => (now.frame < lastShot ? seek(now.frame + Math.ceil(pace / 60)) : play(false)), 1000 / Math.min(pace, 60)) : null;
}

function step(ticks) {
  play(false);
  seek(now.frame + ticks);
}

const map = new WorldMap(byId("map"), trace.backdrop, draw, (x, y) => {
  const away = (body) => Math.hypot(map.x(body.x) - x, map.y(body.y) - y);
  const under = [...bodiesOf(trace.frames[now.frame]).values()].filter((body) => away(body) < body.info.radius * map.scale + 6);
  // Clicking again goes through bodies that lie on each other.
  const ids = under.sort((a, b) => away(a) - away(b)).map((body) => body.info.id);
  now.selected = ids[(ids.indexOf(now.selected) + 1) % ids.length] ?? null;
  seek(now.frame);
});

const names = new Set([...violations.map(([violation]) => violation.invariant), ...trace.invariants]);
byId("invariant").append(...[...names].map((name) => new Option(name, name)));
byId("invariant").onchange = (event) => { chooseInvariant(event.target.value); seek(now.frame); };
byId("scrub").max = lastShot;
byId("scrub").oninput = (event) => step(event.target.value - now.frame);
byId("plot").onpointerdown = byId("plot").onpointermove = (event) => {
  if (event.buttons) step(lastShot * (event.offsetX - 44) / (event.target.clientWidth - 56) - now.frame);
};
byId("second").hidden = !secondTrace;
byId("cut").hidden = !trace.is_cut;
byId("pace").onchange = () => play(Boolean(now.timer));
const actions = { play: () => play(!now.timer), back: () => step(-1), forth: () => step(1), focus, whole: () => map.fit(trace.backdrop.bounds) };
for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
for (const button of document.querySelectorAll("[data-violation]")) button.onclick = () => chooseViolation(button.dataset.violation);
onkeydown = (event) => {
  const ticks = event.shiftKey ? 10 : 1;
  const action = {
    " ": actions.play, ArrowLeft: () => step(-ticks), ArrowRight: () => step(ticks), Home: () => step(-lastShot), End: () => step(lastShot),
    f: focus, w: actions.whole, "+": () => map.zoom(1.3), "-": () => map.zoom(1 / 1.3),
  }[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target.tagName === "SELECT") return;
  event.preventDefault();
  action();
};
chooseViolation(0);
