"use strict";
// A world on a canvas that pans and zooms. The viewer and the tree draw on top of it.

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

class WorldMap {
  // `draw(pen)` adds to the ground. `click(x, y)` gets a place on the canvas.
  constructor(canvas, backdrop, draw, click) {
    Object.assign(this, { canvas, backdrop, draw, click, pointers: new Map() });
    this.fit(backdrop.bounds);
    canvas.onpointerdown = (event) => this.press(event);
    canvas.onpointermove = (event) => this.drag(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.release(event);
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-clamp(event.deltaY, -200, 200) / 500), event.offsetX, event.offsetY);
    }, { passive: false });
    new ResizeObserver(() => this.redraw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.redraw();
  }

  fit([x0, y0, x1, y1]) {
    this.middle = [(x0 + x1) / 2, (y0 + y1) / 2];
    this.scale = 0.96 * Math.min(this.canvas.clientWidth / (x1 - x0), this.canvas.clientHeight / (y1 - y0));
    this.redraw();
  }

  x(x) { return (x - this.middle[0]) * this.scale + this.width / 2; }
  y(y) { return (y - this.middle[1]) * this.scale + this.height / 2; }

  pan(right, down) {
    this.middle = [this.middle[0] - right / this.scale, this.middle[1] - down / this.scale];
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

  drag({ pointerId, offsetX: x, offsetY: y }) {
    const last = this.pointers.get(pointerId);
    if (!last) return;
    const other = [...this.pointers.values()].find((place) => place !== last);
    this.pointers.set(pointerId, [x, y]);
    this.dragged += Math.hypot(x - last[0], y - last[1]);
    if (!other) return this.pan(x - last[0], y - last[1]);
    const apart = (place) => Math.hypot(place[0] - other[0], place[1] - other[1]) + 1;
    this.zoom(apart([x, y]) / apart(last), ...other);
  }

  release(event) {
    if (this.pointers.delete(event.pointerId) && this.dragged < 5) this.click(event.offsetX, event.offsetY);
  }

  redraw() {
    this.request ??= requestAnimationFrame(() => {
      this.request = null;
      [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
      const pen = prepare(this.canvas);
      this.drawGround(pen);
      this.draw(pen);
    });
  }

  drawGround(pen) {
    const box = ([x0, y0, x1, y1]) => [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
    const outline = (...rings) => {
      pen.beginPath();
      for (const corners of rings) {
        corners.forEach(([x, y], index) => pen[index ? "lineTo" : "moveTo"](this.x(x), this.y(y)));
        pen.closePath();
      }
    };
    pen.fillStyle = colour("beyond");
    pen.fillRect(0, 0, this.width, this.height);
    const { bounds, floors, walls, solids, regions } = this.backdrop;
    const paint = (name, lineWidth, polygons) => {
      Object.assign(pen, { fillStyle: colour(name), strokeStyle: colour(name), lineWidth, lineJoin: "round" });
      for (const corners of polygons) {
        outline(corners);
        pen.fill();
        pen.stroke();
      }
    };
    pen.setLineDash([]);
    paint("ground", 1, floors ?? [box(bounds)]);
    paint("solid", 2, walls);
    pen.lineWidth = 1;
    for (const { rings, radius } of solids) {
      outline(...rings);
      if (radius) circle(pen, this.x(rings[0][0][0]), this.y(rings[0][0][1]), radius * this.scale);
      pen.fill("evenodd");
      pen.stroke();
    }
    Object.assign(pen, { fillStyle: colour("ink"), strokeStyle: colour("ink"), font: "12px system-ui, sans-serif", textAlign: "left" });
    pen.setLineDash([8, 6]);
    for (const [name, expect, rect] of regions) {
      outline(box(rect));
      pen.stroke();
      pen.fillText(`${name} (${expect})`, this.x(rect[0]) + 4, this.y(rect[1]) + 14);
    }
  }
}
