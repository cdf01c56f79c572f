/* exported startWorker */
"use strict";

/**
 * @typedef {object} Scene What stays the same through a run.
 * @property {number[]} a The outer weights.
 * @property {number[]} sizes The number of training points in each cluster.
 * @property {number[]} flips The number of flipped labels in each cluster.
 * @property {{x: number, y: number, cluster: number, label: number}[]} points The test points,
 *   in the signal plane.
 *
 * @typedef {object} Snapshot The network at one step.
 * @property {number} step
 * @property {number} train Accuracy on the training labels, flipped ones included.
 * @property {number} test Accuracy on the clean test points.
 * @property {Float64Array} outputs f at the test points.
 * @property {Float64Array} neurons Each neuron's two coordinates in the signal plane, in turn.
 *
 * @typedef {{snapshot: Snapshot, scene?: Scene}} Reply
 */

/**
 * The worker's program. Its first message is the settings, and each later one a step to reach;
 * every message gets one `Reply`. Like the engine, it must use no name defined outside it.
 * @param {ReturnType<typeof createEngine>} engine
 */
function serveTraining({ sample, Network }) {
  /** How long to train before replying short of the step asked for, so that Pause is prompt. */
  const PATIENCE_MS = 300;

  /** @type {(outputs: Float64Array, labels: number[]) => number} */
  const accuracy = (outputs, labels) =>
    labels.filter((label, i) => label * outputs[i] > 0).length / labels.length;

  /** @param {MessageEvent<Problem & {lr: number, n_test: number}>} first */
  self.onmessage = ({ data: settings }) => {
    const draw = sample(settings, settings.n_test);
    const network = new Network(draw, settings.lr);
    const test = network.probe(draw.testX);
    const plane = network.probe([Float64Array.of(1, 0), Float64Array.of(0, 1)]);

    /** @returns {Snapshot} */
    function snapshot() {
      const outputs = network.predict(test);
      return {
        step: network.steps,
        train: accuracy(network.outputs, draw.y),
        test: accuracy(outputs, draw.testY),
        outputs,
        neurons: Float64Array.from(network.preactivations(plane).flatMap((w) => [w[0], w[1]])),
      };
    }

    /** @param {number[]} clusters */
    const count = (clusters) => [0, 1, 2, 3].map((c) => clusters.filter((k) => k === c).length);
    /** @type {Scene} */
    const scene = {
      a: draw.a,
      sizes: count(draw.cluster),
      flips: count(draw.cluster.filter((_, i) => draw.flipped[i])),
      points: draw.testX.map(([x, y], i) => ({
        x, y, cluster: draw.testCluster[i], label: draw.testY[i],
      })),
    };
    self.postMessage({ scene, snapshot: snapshot() });

    /** @param {MessageEvent<number>} later */
    self.onmessage = ({ data: target }) => {
      const deadline = performance.now() + PATIENCE_MS;
      while (network.steps < target && performance.now() < deadline) network.step();
      self.postMessage({ snapshot: snapshot() });
    };
  };
}

/** Start a worker from source text: a page opened from disk may not load one from a file. */
function startWorker() {
  const source = `"use strict"; (${serveTraining})((${createEngine})());`;
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const worker = new Worker(url);
  worker.addEventListener("message", () => URL.revokeObjectURL(url), { once: true });
  return worker;
}
