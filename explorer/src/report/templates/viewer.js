// Plays a trace: the frames of one run, and of a second where two differ.

const lastFrame = trace.frames.length - 1;
const now = { frame: 0, failure: null, culprits: [], selected: null, timer: null };
const secondFrames = new Map(secondTrace?.frames.map((frame) => [frame.tick, frame]));
const secondFrame = () => secondFrames.get(trace.frames[now.frame].tick);
const failingFrame = () => clamp(now.failure.tick - trace.frames[0].tick, 0, lastFrame);
const isCulprit = (body) => now.culprits.includes(body.info.id);
const isMarked = (body) => isCulprit(body) || body.info.id === now.selected;

function draw(pen) {
  const [bottom, top] = map.heights;
  const isSeen = (body) => {
    const { half, radius } = body.info, pixel = map.place(body.at), x = pixel[0], y = pixel[1];
    const reach = Math.max(half[0], half[1], half[2]) * radius * map.scale;
    return x > -reach && y > -reach && x < map.width + reach && y < map.height + reach && (body.at[2] >= bottom && body.at[2] <= top || isMarked(body));
  };
  const all = bodiesOf(trace.frames[now.frame]);
  const seen = [...all.values()].filter(isSeen);
  const isFew = seen.length <= MAX_TRAILS && seen.length * all.size < 50000;
  for (const team of [0, 1]) {
    const bodies = seen.filter((body) => body.info.team % 2 === team);
    const followed = bodies.filter((body) => body.info.speed > 0 && (isFew || isMarked(body)));
    drawTeam(pen, now.frame, { bodies, followed, ink: colour(`team${team}`), isFew });
  }
  if (secondFrame()) stroke(pen, colour("ink"), 1.5, [6, 4], () => bodiesOf(secondFrame(), secondTrace).forEach((body) => shape(pen, body)));
  stroke(pen, colour("bad"), 3, [], () => seen.filter(isCulprit).forEach((body) => shape(pen, body, 4)));
  stroke(pen, colour("ink"), 1, [], () => seen.filter((body) => isMarked(body) && !isCulprit(body)).forEach((body) => shape(pen, body, 5)));
  // Before the failure, its marks are only a hint of what is to come.
  const isThere = now.failure && now.frame >= failingFrame();
  pen.globalAlpha = isThere ? 1 : 0.3;
  const callouts = (now.failure?.marks ?? []).flatMap((mark) => drawMark(pen, mark));
  pen.globalAlpha = 1;
  const circleOf = (body) => [...map.place(body.at).slice(0, 2), body.info.radius * map.scale];
  const named = seen.filter((body) => isMarked(body) || seen.length <= MAX_LABELS && body.info.name).sort((a, b) => isMarked(b) - isMarked(a));
  const names = named.slice(0, MAX_LABELS).map((body) => ({
    at: circleOf(body), reach: circleOf(body)[2], text: `${body.info.kind} ${body.info.name ?? `#${body.info.id}`}`, ink: colour("ink"),
  }));
  drawLabels(pen, [...isThere ? callouts : [], ...names], (isFew ? seen : named).map(circleOf));
  drawPlot();
}

function showFigures() {
  const body = bodiesOf(trace.frames[now.frame]).get(now.selected);
  // Back in the engine's own axes, and from the centre to the kind's own origin.
  const point = (centre) => {
    const place = centre.map((own, axis) => own + (map.level ? [0, 0, -1] : [0, 1, 0])[axis] * body.info.origin_depth);
    return `(${trace.axes.map(([axis, sign]) => (axis < place.length ? shown(sign * place[axis]) : "…")).join(", ")})`;
  };
  const away = (place) => Math.hypot(...place.map((own, axis) => own - body.at[axis]));
  const before = body && now.frame > 0 && placeOf(now.selected, trace.frames[now.frame - 1]);
  const others = secondFrame() && body ? [...bodiesOf(secondFrame(), secondTrace).values()] : [];
  const twin = others.filter((other) => other.info.kind === body.info.kind).sort((a, b) => away(a.at) - away(b.at))[0];
  const figures = body ? {
    kind: body.info.kind, name: body.info.name, id: body.info.id, team: body.info.team, layer: body.info.layer, state: body.state,
    at: point(body.at), "second run": twin && point(twin.at) + (twin.hp === body.hp ? "" : `, ${twin.hp} hp`), goal: body.goal && point(body.goal),
    step: before ? away(before) : null, speed: body.info.speed, radius: body.info.radius, hp: body.hp,
    angle: body.info.form === "cuboid" ? body.angle : null, debug: JSON.stringify(trace.frames[now.frame].debug?.find(([id]) => id === body.info.id)?.[1]),
  } : {};
  const known = Object.entries(figures).filter(([, value]) => value !== null && value !== undefined);
  byId("figures").replaceChildren(...known.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, typeof value === "number" ? shown(value) : value)]));
  byId("unselected").hidden = Boolean(body);
}

// Keeps the chosen body, or else the first at fault, in view and in sight.
function follow() {
  const trail = trailOf(now.selected ?? now.culprits[0], now.frame);
  if (trail.length) map.keepInView(trail[0]);
  if (!map.level) return;
  const marks = now.failure && now.frame >= failingFrame() ? now.failure.marks.filter((mark) => mark.form === "arrow") : [];
  const highest = [...trail, ...marks.flatMap((mark) => mark.points)].reduce((most, point) => Math.max(most, point[2]), -Infinity);
  map.subject = trail.length ? { at: trail[0], ceiling: highest + 0.45 * map.level.tallness } : null;
}

function seek(frame) {
  now.frame = byId("scrub").value = clamp(Math.round(frame), 0, lastFrame);
  const { tick, events = [] } = trace.frames[now.frame];
  byId("tick").value = `tick ${tick}${tick === now.failure?.tick ? " ✗" : ""}`;
  const margin = now.margins[now.frame];
  byId("margin").value = margin === null ? "not exercised on this tick" : shown(Number(margin.toFixed(3))) + (margin < 0 ? " ✗ broken" : "");
  byId("events").textContent = events.slice(0, 50).map((event) => JSON.stringify(event)).join("\n");
  byId("happened").hidden = !events.length;
  showFigures();
  follow();
  map.redraw();
}

function focus() {
  const bodies = [...bodiesOf(trace.frames[now.failure ? failingFrame() : lastFrame]).values()];
  const subjects = bodies.filter((body) => (now.culprits.length ? isCulprit(body) : body.info.speed > 0));
  const marks = (now.failure?.marks ?? []).filter((mark) => mark.tone !== "good").flatMap((mark) => mark.points);
  const points = [...subjects.map((body) => body.at), ...marks];
  if (!now.failure || !points.length || subjects.length > MAX_TRAILS) return map.fit(map.corners(trace.backdrop.bounds));
  map.fit(points, map.level ? 2.5 * map.level.tallness : 7 * (subjects[0]?.info ?? trace.infos[0] ?? { radius: 1 }).radius);
}

function chooseInvariant(invariant) {
  byId("invariant").value = invariant;
  now.margins = marginsOf(invariant);
}

function chooseFailure(place) {
  now.failure = failures[place] ?? null;
  now.culprits = now.failure?.culprits ?? [];
  now.selected = now.culprits[0] ?? null;
  chooseInvariant(now.failure?.invariant ?? trace.invariants[0]);
  focus();
  seek(now.failure ? failingFrame() : 0);
}

function play(isOn) {
  clearInterval(now.timer);
  byId("play").textContent = isOn ? "Pause" : "Play";
  if (isOn && now.frame >= lastFrame - 1) seek(0);
  const pace = Number(byId("pace").value);
  now.timer = isOn ? setInterval(() => (now.frame < lastFrame ? seek(now.frame + Math.ceil(pace / 60)) : play(false)), 1000 / Math.min(pace, 60)) : null;
}

function step(ticks) {
  play(false);
  seek(now.frame + ticks);
}

const map = new WorldMap(byId("map"), trace.backdrop, draw, (x, y) => {
  const away = (body) => Math.hypot(map.place(body.at)[0] - x, map.place(body.at)[1] - y);
  const under = [...bodiesOf(trace.frames[now.frame]).values()].filter((body) => away(body) < body.info.radius * map.scale + 6);
  // Clicking again goes through bodies that lie on each other.
  const ids = under.sort((a, b) => away(a) - away(b)).map((body) => body.info.id);
  now.selected = ids[(ids.indexOf(now.selected) + 1) % ids.length] ?? null;
  seek(now.frame);
});

const invariants = new Set([...failures.map((failure) => failure.invariant), ...trace.invariants]);
byId("invariant").append(...[...invariants].map((name) => new Option(name, name)));
byId("invariant").onchange = (event) => { chooseInvariant(event.target.value); seek(now.frame); };
byId("scrub").max = lastFrame;
byId("scrub").oninput = (event) => step(event.target.value - now.frame);
byId("plot").onpointerdown = byId("plot").onpointermove = (event) => {
  if (event.buttons) step(lastFrame * (event.offsetX - 44) / (event.target.clientWidth - 56) - now.frame);
};
byId("second").hidden = !secondTrace;
byId("cut").hidden = !trace.is_cut;
byId("pace").onchange = () => play(Boolean(now.timer));
const actions = { play: () => play(!now.timer), back: () => step(-1), forth: () => step(1), focus };
for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
for (const button of document.querySelectorAll("[data-failure]")) button.onclick = () => chooseFailure(button.dataset.failure);
onKeys({
  " ": actions.play, f: focus, Home: () => step(-lastFrame), End: () => step(lastFrame),
  ArrowLeft: (event) => step(event.shiftKey ? -10 : -1), ArrowRight: (event) => step(event.shiftKey ? 10 : 1),
});
chooseFailure(0);
