// Draws a tree's edges and the ground that it has not reached, into pixels. A canvas takes seconds over a million lines.

const [END, BREAK, BUDGET_MS] = [65535, 65534, 25];
// A part is the tree of one shard, and a chunk is what it wrote at one time.
const state = { parts: new Map(), scene: null, failures: [], chosen: null, timer: null, raster: null };
let map;

const dimensions = () => (map.level ? 3 : 2);
const gridMatrix = () => map.matrix(state.scene.grid.low, state.scene.grid.step);
const gridHeights = () => map.heights.map((height) => (height - state.scene.grid.low[2]) / state.scene.grid.step);
const shownCount = (part) => Math.round(part.count * byId("scrub").value ** 3);

// Calls `visit` with the ends of each line of an edge, in pixels.
function eachLine({ stream, starts }, place, m, [bottom, top], visit) {
  let [lastX, lastY] = [NaN, NaN];
  for (let at = starts[place], size = dimensions(); stream[at] !== END; at += stream[at] === BREAK ? 1 : size) {
    const z = size > 2 ? stream[at + 2] : 0, isBreak = stream[at] === BREAK;
    const x = isBreak ? NaN : m[0] * stream[at] + m[1] * stream[at + 1] + m[3], y = m[4] * stream[at] + m[5] * stream[at + 1] + m[6] * z + m[7];
    if (!isBreak && lastX === lastX && z >= bottom && z <= top) visit(lastX, lastY, x, y);
    lastX = x;
    lastY = y;
  }
}

// The corners of an edge, in the world's units.
function cornersOf({ chunk, place }) {
  const [corners, { low, step }] = [[], state.scene.grid];
  for (let at = chunk.starts[place]; chunk.stream[at] !== END; at += chunk.stream[at] === BREAK ? 1 : dimensions()) {
    if (chunk.stream[at] !== BREAK) corners.push([0, 1, 2].map((axis) => (axis < dimensions() ? low[axis] + step * chunk.stream[at + axis] : 0)));
  }
  return corners;
}

// Counts the edges on each pixel, a slice of time a frame.
function rasterise() {
  const [{ width, height }, matrix, heights, parts] = [map, gridMatrix(), gridHeights(), [...state.parts.values()]];
  const view = [matrix, heights].join();
  if (state.raster?.view !== view || parts.some((part) => state.raster.drawn.get(part) > shownCount(part))) {
    state.raster = { view, drawn: new Map(), hits: new Uint32Array(width * height) };
  }
  const [{ drawn, hits }, deadline] = [state.raster, performance.now() + BUDGET_MS];
  const addLine = (x, y, toX, toY) => {
    const dx = toX - x, dy = toY - y, isWide = Math.abs(dx) > Math.abs(dy), steps = Math.max(Math.abs(dx), Math.abs(dy), 1);
    // Only the part within the canvas is walked, along the longer axis.
    const start = isWide ? x : y, side = isWide ? width : height, isBack = (isWide ? dx : dy) < 0;
    for (let step = Math.max(0, isBack ? start - side : -start), last = Math.min(steps, isBack ? start : side - start); step < last; step++) {
      const column = x + dx * step / steps, row = y + dy * step / steps;
      if (column >= 0 && column < width && row >= 0 && row < height) hits[(row | 0) * width + (column | 0)]++;
    }
  };
  for (const part of parts) {
    let edge = drawn.get(part) ?? 0;
    for (const chunk of part.chunks) {
      for (const end = Math.min(shownCount(part), chunk.first + chunk.starts.length); edge < end; edge++) {
        if (edge % 1024 === 1023 && performance.now() > deadline) {
          drawn.set(part, edge);
          return map.redraw();
        }
        eachLine(chunk, edge - chunk.first, matrix, heights, addLine);
      }
    }
    drawn.set(part, edge);
  }
}

function hatchUnreached(pixels) {
  const [{ cells, side }, m, [bottom, top], size, { width, height }] = [state.scene, gridMatrix(), gridHeights(), dimensions(), map];
  const [across, ink, isWhole] = [side * map.scale / 2, pixelOf("team1") & 0xbbffffff, byId("scrub").valueAsNumber === 1];
  const down = map.isOrbit ? across * Math.abs(Math.sin(map.pitch)) : across;
  const parts = [...state.parts.values()].map((part) => [part.head.reached, isWhole ? Infinity : shownCount(part)]);
  for (let at = 0; at < cells.length; at += size) {
    const z = size > 2 ? cells[at + 2] : 0;
    if (z < bottom || z > top || parts.some(([reached, count]) => reached[at / size] > 0 && reached[at / size] <= count)) continue;
    const x = m[0] * cells[at] + m[1] * cells[at + 1] + m[3], y = m[4] * cells[at] + m[5] * cells[at + 1] + m[6] * z + m[7];
    for (let row = Math.max(0, Math.ceil(y - down)); row < Math.min(height, y + down); row++) {
      for (let column = Math.max(0, Math.ceil(x - across)); column < Math.min(width, x + across); column++) {
        if ((row + column) % 6 === 0) pixels[row * width + column] = ink;
      }
    }
  }
}

function drawEdges(pen) {
  rasterise();
  const [image, { hits }, rgb] = [new ImageData(map.width, map.height), state.raster, pixelOf("team0") & 0xffffff];
  let [sum, lit] = [0, 1];
  for (const count of hits) if (count) [sum, lit] = [sum + count, lit + 1];
  const [pixels, top] = [new Uint32Array(image.data.buffer), Math.log(2 + 6 * sum / lit)];
  if (byId("unreached").checked) hatchUnreached(pixels);
  for (let at = 0; at < hits.length; at++) if (hits[at]) pixels[at] = rgb | Math.min(255, 255 * (Math.log(1 + hits[at]) / top) ** 1.5 + 40) << 24;
  const layer = new OffscreenCanvas(map.width, map.height);
  layer.getContext("2d").putImageData(image, 0, 0);
  pen.drawImage(layer, 0, 0);
}

// The edge that is drawn nearest to a pixel, if any is near.
function edgeNear(x, y) {
  const [matrix, heights] = [gridMatrix(), gridHeights()];
  let [nearest, least] = [null, 12];
  for (const part of state.parts.values()) {
    for (const chunk of part.chunks) {
      for (let place = 0, end = Math.min(chunk.starts.length, shownCount(part) - chunk.first); place < end; place++) {
        eachLine(chunk, place, matrix, heights, (fromX, fromY, toX, toY) => {
          const ax = fromX - x, ay = fromY - y, dx = toX - fromX, dy = toY - fromY;
          const share = clamp(-(ax * dx + ay * dy) / (dx * dx + dy * dy || 1), 0, 1);
          const distance = Math.sqrt((ax + share * dx) ** 2 + (ay + share * dy) ** 2);
          if (distance < least) [nearest, least] = [{ chunk, place }, distance];
        });
      }
    }
  }
  return nearest;
}
