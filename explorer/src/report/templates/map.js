"use strict";
// A world on a canvas that pans, zooms and orbits. The viewer and the tree draw on top of it.
// A point is [x, y, z]: right, down, and toward the reader in a plan.

const byId = (id) => document.getElementById(id);
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

// Sizes a canvas for the screen, and gives a context that counts in CSS pixels.
function prepare(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  return pen;
}

function circle(pen, x, y, radius) {
  pen.moveTo(x + radius, y);
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

function cross(pen, x, y, arm) {
  for (const side of [-arm, arm]) {
    pen.moveTo(x - arm, y - side);
    pen.lineTo(x + arm, y + side);
  }
}

// Strokes whatever `trace` adds to a new path.
function stroke(pen, style, width, dashes, trace) {
  Object.assign(pen, { strokeStyle: style, lineWidth: width, lineJoin: "round" });
  pen.setLineDash(dashes);
  pen.beginPath();
  trace();
  pen.stroke();
}

const shown = (number) => String(Number(number.toPrecision(7)) + 0);
const element = (tag, properties, ...children) => {
  const own = Object.assign(document.createElement(tag), properties);
  own.append(...children);
  return own;
};

function unpack(text, Numbers) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return new Numbers(bytes.buffer);
}

// A colour as an opaque pixel of an image.
function pixelOf(name) {
  const rgb = parseInt(colour(name).slice(1), 16);
  return rgb >> 16 | rgb & 0xff00 | (rgb & 0xff) << 16 | 0xff000000;
}

// Runs the action for a key, unless the key is meant for the browser or a field.
function onKeys(actions) {
  addEventListener("keydown", (event) => {
    const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target.tagName === "SELECT") return;
    event.preventDefault();
    action(event);
  });
}

const [PLAN, ORBIT] = [{ yaw: 0, pitch: Math.PI / 2 }, { yaw: 0.5, pitch: 0.5 }];

class WorldMap {
  // `draw(pen)` adds to the ground. `click(x, y)` gets a place on the canvas.
  constructor(canvas, backdrop, draw, click) {
    Object.assign(this, { canvas, backdrop, draw, click, pointers: new Map(), subject: null, storey: null }, PLAN);
    this.measure();
    this.level = backdrop.level && new Level(backdrop.level);
    if (this.level) this.offerViews();
    this.fit(this.corners(backdrop.bounds));
    canvas.onpointerdown = (event) => this.press(event);
    canvas.onpointermove = (event) => this.drag(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.release(event);
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-clamp(event.deltaY, -200, 200) / 500), event.offsetX, event.offsetY);
    }, { passive: false });
    // One finger may scroll the page, but two are the map's.
    canvas.addEventListener("touchmove", (event) => event.touches.length > 1 && event.preventDefault(), { passive: false });
    const actions = { in: () => this.zoom(1.4), out: () => this.zoom(1 / 1.4), whole: () => this.fit(this.corners(backdrop.bounds)) };
    for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
    onKeys({ "+": actions.in, "=": actions.in, "-": actions.out, w: actions.whole, "[": () => this.orbit(-30, 0), "]": () => this.orbit(30, 0) });
    new ResizeObserver(() => this.redraw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.redraw();
  }

  measure() {
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  offerViews() {
    const plans = this.level.storeys.map((height, storey) => new Option(`Plan at ${Number(height.toPrecision(3)) + 0}`, storey));
    byId("view").append(new Option("3D", ""), ...plans);
    byId("view").hidden = byId("orbit-help").hidden = false;
    byId("view").onchange = ({ target }) => {
      this.storey = target.value === "" ? null : Number(target.value);
      Object.assign(this, this.storey === null ? ORBIT : PLAN);
      this.redraw();
    };
    Object.assign(this, ORBIT);
  }

  get isOrbit() { return Boolean(this.level) && this.storey === null; }

  // The heights that are shown.
  get heights() { return this.storey === null ? [-Infinity, Infinity] : this.level.heightsOf(this.storey); }

  corners([low, high]) {
    return [0, 1, 2, 3, 4, 5, 6, 7].map((bits) => [0, 1, 2].map((axis) => (bits >> axis & 1 ? high : low)[axis]));
  }

  // The unit vectors that point right, down and toward the reader.
  axes() {
    const [cos, sin, rise, run] = [Math.cos(this.yaw), Math.sin(this.yaw), Math.sin(this.pitch), Math.cos(this.pitch)];
    return [[cos, -sin, 0], [sin * rise, cos * rise, -run], [sin * run, cos * run, rise]];
  }

  // Three rows of four numbers, that take `origin + step * point` to its pixel and its nearness.
  matrix(origin = [0, 0, 0], step = 1) {
    const centre = [this.width / 2, this.height / 2, 0];
    return this.axes().flatMap((axis, row) => [
      ...axis.map((part) => part * this.scale * step),
      centre[row] + this.scale * axis.reduce((sum, part, own) => sum + part * (origin[own] - this.middle[own]), 0),
    ]);
  }

  place(point, m = this.current) {
    const x = point[0], y = point[1], z = point[2] ?? 0;
    return [m[0] * x + m[1] * y + m[2] * z + m[3], m[4] * x + m[5] * y + m[6] * z + m[7], m[8] * x + m[9] * y + m[10] * z + m[11]];
  }

  // Adds a line through `points` to the pen's path.
  trace(pen, points) {
    points.forEach((point, place) => pen[place ? "lineTo" : "moveTo"](...this.place(point).slice(0, 2)));
  }

  traceBox(pen, box) {
    const corners = this.corners(box);
    corners.forEach((corner, bits) => [1, 2, 4].forEach((bit) => bits & bit || this.trace(pen, [corner, corners[bits | bit]])));
  }

  // Shows all of `points`, and `room` round them.
  fit(points, room = 0) {
    const range = (of) => points.reduce(([low, high], point) => [Math.min(low, of(point)), Math.max(high, of(point))], [Infinity, -Infinity]);
    const [across, down] = this.axes().map((axis) => range((point) => axis[0] * point[0] + axis[1] * point[1] + axis[2] * (point[2] ?? 0)));
    this.middle = [0, 1, 2].map((axis) => range((point) => point[axis] ?? 0)).map(([low, high]) => (low + high) / 2);
    this.scale = 0.94 * Math.min(this.width / (across[1] - across[0] + 2 * room), this.height / (down[1] - down[0] + 2 * room));
    this.redraw();
  }

  // Pans as little as it takes to keep `point` well inside the canvas.
  keepInView(point) {
    const [x, y] = this.place(point, this.matrix());
    const [right, down] = [clamp(x, 0.06 * this.width, 0.94 * this.width) - x, clamp(y, 0.06 * this.height, 0.94 * this.height) - y];
    if (right || down) this.pan(right, down);
  }

  pan(right, down) {
    const [across, below] = this.axes();
    this.middle = this.middle.map((own, axis) => own - (right * across[axis] + down * below[axis]) / this.scale);
    this.redraw();
  }

  orbit(right, down) {
    if (!this.isOrbit) return;
    this.yaw -= right / 150;
    this.pitch = clamp(this.pitch + down / 150, -Math.PI / 2, Math.PI / 2);
    this.redraw();
  }

  zoom(factor, x = this.width / 2, y = this.height / 2) {
    this.scale *= factor;
    this.pan((x - this.width / 2) * (1 - factor), (y - this.height / 2) * (1 - factor));
  }

  press(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.dragged = this.pointers.size ? Infinity : 0;
    this.pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
  }

  drag({ pointerId, shiftKey, offsetX: x, offsetY: y }) {
    const last = this.pointers.get(pointerId);
    if (!last) return;
    const [other, right, down] = [[...this.pointers.values()].find((place) => place !== last), x - last[0], y - last[1]];
    this.pointers.set(pointerId, [x, y]);
    this.dragged += Math.hypot(right, down);
    if (!other) return this.isOrbit && !shiftKey ? this.orbit(right, down) : this.pan(right, down);
    const apart = (place) => Math.hypot(place[0] - other[0], place[1] - other[1]) + 1;
    this.pan(right / 2, down / 2);
    this.zoom(apart([x, y]) / apart(last), (x + other[0]) / 2, (y + other[1]) / 2);
  }

  release(event) {
    const isClick = this.pointers.delete(event.pointerId) && this.dragged < 5 && event.type === "pointerup";
    if (isClick) this.click(event.offsetX, event.offsetY);
  }

  redraw() {
    this.current = this.matrix();
    this.request ??= requestAnimationFrame(() => {
      this.request = null;
      this.measure();
      if (!this.width || !this.height) return;
      this.current = this.matrix();
      const pen = prepare(this.canvas);
      this.drawGround(pen);
      this.draw(pen);
      this.drawScale(pen);
    });
  }

  drawGround(pen) {
    const { bounds: [low, high], solids, regions } = this.backdrop;
    pen.fillStyle = colour("beyond");
    pen.fillRect(0, 0, this.width, this.height);
    if (this.level) {
      this.level.draw(pen, this);
    } else {
      const [[left, top], [right, bottom]] = [this.place(low), this.place(high)];
      pen.fillStyle = colour("ground");
      pen.fillRect(left, top, right - left, bottom - top);
    }
    pen.fillStyle = colour("solid");
    for (const { rings, radius } of solids) {
      stroke(pen, pen.fillStyle, 1, [], () => {
        if (radius) circle(pen, ...this.place(rings[0][0]).slice(0, 2), radius * this.scale);
        else rings.forEach((ring) => this.trace(pen, [...ring, ring[0]]));
      });
      pen.fill("evenodd");
    }
    Object.assign(pen, { fillStyle: colour("warn"), font: "12px system-ui, sans-serif", textAlign: "left" });
    for (const { name, expect, corners } of regions.filter(({ corners }) => corners[1][2] >= this.heights[0] && corners[0][2] <= this.heights[1])) {
      stroke(pen, colour("warn"), 1, [8, 6], () => this.traceBox(pen, corners));
      const [x, y] = this.place([corners[0][0], corners[0][1], corners[1][2]]);
      pen.fillText(`${name} (${expect})`, x + 4, y + 14);
    }
  }

  drawScale(pen) {
    const power = 10 ** Math.floor(Math.log10(110 / this.scale));
    const length = [5, 2, 1].map((step) => step * power).find((own) => own * this.scale <= 110) ?? power;
    const [end, y] = [12 + length * this.scale, this.height - 12];
    stroke(pen, colour("ink"), 2, [], () => [[12, y - 6], [12, y], [end, y], [end, y - 6]].forEach((corner) => pen.lineTo(...corner)));
    Object.assign(pen, { fillStyle: colour("ink"), font: "12px system-ui, sans-serif", textAlign: "left" });
    pen.fillText(shown(length), end + 6, y + 1);
  }
}
