// Draws the marks that show a failure, and places labels so that each is whole and points at what it names.

const TONES = { bad: "bad", good: "good", plain: "ink" };

// Gives the label that it wants.
function drawMark(pen, { form, tone, points, radius, label }) {
  const [ink, pixels] = [colour(TONES[tone]), points.map((point) => map.place(point))];
  const isSeen = ([x, y]) => x > 0 && y > 0 && x < map.width && y < map.height;
  const seen = pixels.flatMap((to, place) => (place && form === "arrow" ? [[0, 1].map((axis) => (to[axis] + pixels[place - 1][axis]) / 2), to] : [to])).filter(isSeen);
  pen.fillStyle = ink;
  stroke(pen, ink, tone === "plain" ? 2 : 3, form === "dots" ? [] : { bad: [], good: [8, 5], plain: [3, 4] }[tone], () => {
    if (form === "arrow") map.trace(pen, points);
    if (form === "box") map.traceBox(pen, points);
    if (form === "circle" || form === "dots") pixels.forEach(([x, y]) => circle(pen, x, y, form === "dots" ? 3 : radius * map.scale));
  });
  if (form === "dots") pen.fill();
  const [tip, away] = [pixels.at(-1), ([x, y]) => Math.hypot(x - pixels.at(-1)[0], y - pixels.at(-1)[1])];
  const before = form === "arrow" && pixels.findLast((pixel) => away(pixel) > 11);
  if (before) {
    const angle = Math.atan2(before[1] - tip[1], before[0] - tip[0]);
    pen.beginPath();
    [[0, 0], [-0.45, 13], [0.45, 13]].forEach(([turn, length]) => pen.lineTo(tip[0] + length * Math.cos(angle + turn), tip[1] + length * Math.sin(angle + turn)));
    pen.fill();
  }
  return seen.length ? [{ at: seen[seen.length >> 1], reach: radius * map.scale + 2, text: label, ink }] : [];
}

// The first get the best places. `busy` are circles that they should not cover, each as [x, y, radius].
function drawLabels(pen, labels, busy) {
  Object.assign(pen, { font: "13px system-ui, sans-serif", textAlign: "center" });
  const placed = [];
  for (const { at: [x, y], reach, text, ink } of labels) {
    const half = Math.min(pen.measureText(text).width / 2 + 5, map.width / 2 - 2);
    const places = [14, 36, 66, 110].flatMap((gap) => Array.from({ length: 12 }, (_, turn) => {
      const [cos, sin] = [Math.sin(turn * Math.PI / 6), -Math.cos(turn * Math.PI / 6)];
      const own = { x: clamp(x + cos * (reach + gap + half), half, map.width - half), y: clamp(y + sin * (reach + gap + 10), 56, map.height - 34) };
      const covers = ([bx, by, radius]) => Math.abs(bx - own.x) < half + radius && Math.abs(by - own.y) < 10 + radius;
      return { ...own, half, text, ink, cost: gap + 150 * [[x, y, 2], ...busy].filter(covers).length };
    }));
    const isFree = (own) => placed.every((other) => Math.abs(other.y - own.y) > 22 || Math.abs(other.x - own.x) > other.half + half + 2);
    const best = places.filter(isFree).sort((a, b) => a.cost - b.cost)[0];
    if (!best) continue;
    placed.push(best);
    const [dx, dy] = [clamp(x, best.x - half, best.x + half) - x, clamp(y, best.y - 10, best.y + 10) - y];
    stroke(pen, ink, 1, [], () => [Math.min(1, reach / (Math.hypot(dx, dy) || 1)), 1].forEach((share) => pen.lineTo(x + dx * share, y + dy * share)));
  }
  for (const { x, y, half, text, ink } of placed) {
    pen.fillStyle = colour("page");
    stroke(pen, ink, 2, [], () => pen.roundRect(x - half, y - 10, 2 * half, 20, 4));
    pen.fill();
    pen.fillStyle = ink;
    pen.fillText(text, x, y + 4.5, 2 * half - 4);
  }
}
