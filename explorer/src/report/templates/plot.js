// Draws an invariant's margin over time.

// An invariant that holds or breaks outright has no readings, so its margin is drawn as 1, then -1.
function marginsOf(invariant) {
  const place = trace.invariants.indexOf(invariant);
  const read = trace.frames.map((frame) => frame.margins.find((margin) => margin[0] === place)?.[1] ?? null);
  const broken = failures.find((failure) => failure.invariant === invariant);
  return place < 0 && broken ? trace.frames.map((frame) => (frame.tick < broken.tick ? 1 : -1)) : read;
}

function drawPlot() {
  const [canvas, pen] = [byId("plot"), prepare(byId("plot"))];
  const x = (frame) => 44 + (canvas.clientWidth - 56) * frame / Math.max(1, lastFrame);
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
  if (now.failure?.invariant === byId("invariant").value) stroke(pen, colour("bad"), 2.5, [], () => cross(pen, x(failingFrame()), y(now.margins[failingFrame()] ?? 0), 5));
  stroke(pen, colour("ink"), 1, [], () => [0, canvas.clientHeight].forEach((end) => pen.lineTo(x(now.frame), end)));
}
