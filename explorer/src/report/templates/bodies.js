// Unpacks the bodies of a trace, and draws them.

const { traces: [trace, secondTrace], failures } = JSON.parse(byId("data").textContent);
const STATES = ["moving", "holding", "forced", "ghost"];
const [ROW, TRAIL_TICKS, MAX_TRAILS, MAX_LABELS] = [9, 80, 150, 12];

const unpacked = new Map();
// The bodies of a frame, by id. The last few hundred frames are kept, for the trails.
function bodiesOf(frame, { infos } = trace) {
  if (!unpacked.has(frame)) {
    if (unpacked.size > 3 * TRAIL_TICKS) unpacked.delete(unpacked.keys().next().value);
    const [bodies, rows] = [new Map(), frame.rows];
    for (let at = 0; at < rows.length; at += ROW) {
      const info = infos[rows[at]];
      const goal = rows[at + 5] === null ? null : [rows[at + 5], rows[at + 6]];
      bodies.set(info.id, { info, at: [rows[at + 1], rows[at + 2], rows[at + 8]], state: STATES[rows[at + 3]], hp: rows[at + 4], goal, angle: rows[at + 7] });
    }
    unpacked.set(frame, bodies);
  }
  return unpacked.get(frame);
}

// Where one body is in a frame, without unpacking the others.
function placeOf(id, { rows }) {
  for (let at = 0; at < rows.length; at += ROW) {
    if (trace.infos[rows[at]].id === id) return [rows[at + 1], rows[at + 2], rows[at + 8]];
  }
}

// The latest place comes first.
function trailOf(id, end) {
  const [{ bounds: [low, high], wraps }, trail] = [trace.backdrop, []];
  for (let frame = end; frame >= Math.max(0, end - TRAIL_TICKS); frame--) {
    const [place, last] = [placeOf(id, trace.frames[frame]), trail.at(-1)];
    if (!place || wraps && last && [0, 1].some((axis) => Math.abs(place[axis] - last[axis]) > (high[axis] - low[axis]) / 2)) break;
    trail.push(place);
  }
  return trail;
}

// Its outline, scaled by `share` and then grown by `more` pixels.
function shape(pen, { at, info, angle }, more = 0, share = 1) {
  // This runs for thousands of bodies a frame, and taking lists apart is slow.
  const pixel = map.place(at), x = pixel[0], y = pixel[1], radius = Math.max(1, info.radius * map.scale * share);
  const across = info.half[0] * radius + more, down = info.half[1] * radius + more, up = info.half[2] * radius + more;
  if (info.form === "cuboid") {
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    const corners = map.corners([[-across, -down, -up], [across, down, up]])
      .map(([a, b, c]) => [at[0] + (a * cos - b * sin) / map.scale, at[1] + (a * sin + b * cos) / map.scale, at[2] + c / map.scale]);
    const faces = map.isOrbit ? [[4, 5, 7, 6, 4], [0, 1, 5, 4], [1, 3, 7, 5], [3, 2, 6, 7], [2, 0, 4, 6]] : [[4, 5, 7, 6, 4]];
    return faces.forEach((face) => map.trace(pen, face.map((corner) => corners[corner])));
  }
  const tall = map.level ? across + Math.max(0, up - across) * Math.cos(map.pitch) : down;
  if (tall <= across) circle(pen, x, y, across);
  else pen.roundRect(x - across, y - tall, 2 * across, 2 * tall, across);
}

function drawSign(pen, body, frame) {
  const [[x, y], arm] = [map.place(body.at), Math.min(7, body.info.radius * map.scale / 3)];
  if (arm < 1.5) return;
  if (body.info.layer !== trace.main_layer) shape(pen, body, 0, 0.75);
  if (body.state === "holding") pen.rect(x - arm / 2, y - arm / 2, arm, arm);
  if (body.state === "forced") cross(pen, x, y, arm);
  if (body.state !== "moving") return;
  const [lastX, lastY] = map.place((frame > 0 && bodiesOf(trace.frames[frame - 1]).get(body.info.id) || body).at);
  const [goalX, goalY] = body.goal ? map.place([...body.goal, body.at[2]]) : [x + 1, y];
  const angle = lastX !== x || lastY !== y ? Math.atan2(y - lastY, x - lastX) : Math.atan2(goalY - y, goalX - x);
  [2.4, 0, -2.4].forEach((turn, place) => pen[place ? "lineTo" : "moveTo"](x + arm * Math.cos(angle + turn), y + arm * Math.sin(angle + turn)));
}

// Those that are `followed` get a trail, a line to their goal and a sign of their state.
function drawTeam(pen, frame, { bodies, followed, ink, isFew }) {
  pen.globalAlpha = 0.7;
  stroke(pen, ink, 1.5, [], () => followed.forEach((body) => map.trace(pen, trailOf(body.info.id, frame))));
  stroke(pen, ink, 1, [2, 6], () => followed.filter((body) => body.goal).forEach((body) => {
    const goal = [...body.goal, body.at[2]];
    map.trace(pen, [body.at, goal]);
    circle(pen, ...map.place(goal).slice(0, 2), 4);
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
  stroke(pen, ink, 1.5, [], () => followed.forEach((body) => drawSign(pen, body, frame)));
}
