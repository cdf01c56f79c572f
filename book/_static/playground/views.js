/* exported CLUSTERS, clusterScores, drawAccuracy, drawNeurons, drawTestPoints, percent */
"use strict";

const COLOURS = {
  positive: "#0072B2",
  negative: "#D55E00",
  train: "#009E73",
  test: "#AA3377",
  ink: "#222832",
  faint: "#6B7280",
  grid: "#E3E6EA",
};

/** In the engine's order, with the direction of each mean in the signal plane. */
const CLUSTERS = [
  { name: "+μ₁", colour: "#0072B2", x: 1, y: 0 },
  { name: "−μ₁", colour: "#56B4E9", x: -1, y: 0 },
  { name: "+μ₂", colour: "#D55E00", x: 0, y: 1 },
  { name: "−μ₂", colour: "#E69F00", x: 0, y: -1 },
];

/** @param {number} share */
const percent = (share) => `${Number((100 * share).toFixed(1))}%`;

/** @param {number} sign */
const colourOf = (sign) =>
  sign > 0 ? COLOURS.positive : sign < 0 ? COLOURS.negative : COLOURS.faint;

/** A cleared canvas, drawn on in the units of its data. */
class Plot {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number[]} limits Left, right, bottom and top, in the data's units.
   * @param {number[]} margins In the same order, in pixels.
   */
  constructor(canvas, [x0, x1, y0, y1], [left, right, bottom, top]) {
    const { clientWidth: width, clientHeight: height } = canvas;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = "12px system-ui, sans-serif";
    this.pen.textBaseline = "middle";
    this.pen.lineJoin = "round";
    this.limits = { x0, x1, y0, y1 };
    /** @param {number} x */
    this.x = (x) => left + ((x - x0) / (x1 - x0)) * (width - left - right);
    /** @param {number} y */
    this.y = (y) => top + ((y1 - y) / (y1 - y0)) * (height - top - bottom);
  }

  /** @type {(points: number[][], colour: string, width?: number, dash?: number[]) => void} */
  line(points, colour, width = 1, dash = []) {
    const { pen } = this;
    pen.beginPath();
    for (const [x, y] of points) pen.lineTo(this.x(x), this.y(y));
    pen.strokeStyle = colour;
    pen.lineWidth = width;
    pen.setLineDash(dash);
    pen.stroke();
  }

  /** @type {(x: number, y: number, pixels: number, colour: string) => void} */
  dot(x, y, pixels, colour) {
    this.pen.beginPath();
    this.pen.arc(this.x(x), this.y(y), pixels, 0, 2 * Math.PI);
    this.pen.fillStyle = colour;
    this.pen.fill();
  }

  /** @type {(text: string, left: number, top: number, align?: CanvasTextAlign) => void} */
  write(text, left, top, align = "center") {
    this.pen.fillStyle = COLOURS.ink;
    this.pen.textAlign = align;
    this.pen.fillText(text, left, top);
  }

  /**
   * A grid, with each tick given as a position and its text.
   * @param {string} xTitle
   * @param {[number, string][]} xTicks
   * @param {string} yTitle
   * @param {[number, string][]} yTicks
   */
  axes(xTitle, xTicks, yTitle, yTicks) {
    const { x0, x1, y0, y1 } = this.limits;
    for (const [x, text] of xTicks) {
      this.line([[x, y0], [x, y1]], COLOURS.grid);
      this.write(text, this.x(x), this.y(y0) + 12);
    }
    for (const [y, text] of yTicks) {
      this.line([[x0, y], [x1, y]], COLOURS.grid);
      this.write(text, this.x(x0) - 6, this.y(y), "right");
    }
    this.write(xTitle, this.x((x0 + x1) / 2), this.y(y0) + 30);
    this.pen.save();
    this.pen.rotate(-Math.PI / 2);
    this.write(yTitle, -this.y((y0 + y1) / 2), 10);
    this.pen.restore();
  }
}

/**
 * Train and test accuracy against log(1 + step), with a mark at the step on show.
 * @param {HTMLCanvasElement} canvas
 * @param {Snapshot[]} snapshots
 * @param {Snapshot | undefined} shown
 * @param {number} steps
 */
function drawAccuracy(canvas, snapshots, shown, steps) {
  const lowest = Math.min(0.4, ...snapshots.flatMap(({ train, test }) => [train, test]));
  const floor = Math.floor(lowest * 10) / 10;
  const plot = new Plot(canvas, [0, Math.log1p(steps), floor, 1.02], [58, 26, 42, 10]);
  plot.axes(
    "Step",
    [0, ...ladder(1, steps, steps <= 300 ? [1, 3] : [1])].map((t) => [
      Math.log1p(t),
      t.toLocaleString("en"),
    ]),
    "Accuracy",
    [0, 0.25, 0.5, 0.75, 1].filter((y) => y >= floor).map((y) => [y, percent(y)]),
  );
  if (!shown) return;
  const now = Math.log1p(shown.step);
  plot.line([[now, floor], [now, 1.02]], COLOURS.faint);
  plot.line(snapshots.map((s) => [Math.log1p(s.step), s.test]), COLOURS.test, 2.5);
  plot.line(snapshots.map((s) => [Math.log1p(s.step), s.train]), COLOURS.train, 2.5, [7, 5]);
  plot.dot(now, shown.train, 5, COLOURS.train);
  plot.dot(now, shown.test, 3.5, COLOURS.test);
}

/**
 * Each neuron's weights along the two means, coloured by the sign of its outer weight.
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @param {Snapshot} snapshot
 */
function drawNeurons(canvas, { a }, { neurons }) {
  const largest = neurons.reduce((most, w) => Math.max(most, Math.abs(w)), 0);
  const edge = ladder(largest, 10 * largest, [1, 2, 4, 6])[0];
  const unit = 10 ** Math.floor(Math.log10(edge) + 1e-9);
  const plot = new Plot(canvas, [-edge, edge, -edge, edge], [56, 8, 42, 22]);
  /** @type {[number, string][]} */
  const ticks = [-1, -0.5, 0, 0.5, 1].map((k) => [
    k * edge,
    String(round((k * edge) / unit, 2)).replace("-", "−"),
  ]);
  const units = `in units of ${spell(round(unit, 1))}`;
  plot.axes(`Along μ₁, ${units}`, ticks, `Along μ₂, ${units}`, ticks);
  plot.pen.globalAlpha = 0.55;
  a.forEach((sign, j) => plot.dot(neurons[2 * j], neurons[2 * j + 1], 2, colourOf(sign)));
}

/**
 * For each cluster, its number of test points and how many are classified correctly.
 * @param {Scene} scene
 * @param {Snapshot} snapshot
 */
function clusterScores({ points }, { outputs }) {
  const scores = CLUSTERS.map(() => ({ right: 0, total: 0 }));
  points.forEach(({ cluster, label }, i) => {
    scores[cluster].total++;
    if (label * outputs[i] > 0) scores[cluster].right++;
  });
  return scores;
}

/**
 * The test points in the signal plane, coloured by prediction: a dot if right, a cross if wrong.
 * Distant clusters are drawn nearer the origin, or each would shrink to one pixel.
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @param {Snapshot} snapshot
 * @param {number} muNorm
 */
function drawTestPoints(canvas, { points }, { outputs }, muNorm) {
  const [edge, ring, arm] = [8.5, 3, 0.17];
  const distance = Math.min(muNorm, 4.6);
  const plot = new Plot(canvas, [-edge, edge, -edge, edge], [6, 6, 6, 6]);
  for (const { name, colour, x, y } of CLUSTERS) {
    const circle = upTo(60).map((k) => [
      distance * x + ring * Math.cos((k * Math.PI) / 30),
      distance * y + ring * Math.sin((k * Math.PI) / 30),
    ]);
    plot.line(circle, colour, 1.5);
    const [left, top] = x ? [x * (distance + ring - 0.3), ring] : [0, y * (distance + ring + 0.6)];
    plot.write(name, plot.x(left), plot.y(top));
  }
  points.forEach((point, i) => {
    const x = point.x - CLUSTERS[point.cluster].x * (muNorm - distance);
    const y = point.y - CLUSTERS[point.cluster].y * (muNorm - distance);
    const colour = colourOf(outputs[i]);
    if (point.label * outputs[i] > 0) {
      plot.dot(x, y, 2.5, colour);
    } else {
      plot.line([[x - arm, y - arm], [x + arm, y + arm]], colour, 1.7);
      plot.line([[x - arm, y + arm], [x + arm, y - arm]], colour, 1.7);
    }
  });
}
