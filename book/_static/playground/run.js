/* exported Run */
"use strict";

/**
 * The first step after `step` whose snapshot is kept: every step at first, then about 60 for
 * every factor of ten.
 * @param {number} step
 */
function nextKept(step) {
  let kept = 0;
  while (kept <= step) kept += Math.max(1, Math.round(kept / 25));
  return kept;
}

/** One training run: its worker, the snapshots taken so far, and which of them is on show. */
class Run {
  /**
   * @param {Settings} settings
   * @param {() => void} onChange
   * @param {(message: string) => void} onError
   */
  constructor(settings, onChange, onError) {
    this.settings = settings;
    this.onChange = onChange;
    /** @type {Scene | null} */
    this.scene = null;
    /** @type {Snapshot[]} */
    this.snapshots = [];
    /** The index of the snapshot on show. */
    this.cursor = 0;
    /** Whether the cursor moves to each new snapshot. */
    this.following = true;
    /** The step at which to stop. */
    this.goal = 0;
    /** The step last asked of the worker, or null when it is idle. @type {number | null} */
    this.asked = 0;
    /** Whether the last snapshot only reports progress, and gives way to the next. */
    this.interim = false;

    this.worker = startWorker();
    this.worker.onmessage = ({ data }) => this.receive(data);
    this.worker.onerror = ({ message }) => {
      this.goal = this.step;
      this.asked = null;
      onError(message);
      onChange();
    };
    this.worker.postMessage({ ...settings, mu_norm: signal(settings), n_test: N_TEST });
  }

  /** The number of steps trained. */
  get step() {
    return this.snapshots.at(-1)?.step ?? 0;
  }

  get playing() {
    return this.step < this.goal;
  }

  get finished() {
    return this.step >= this.settings.steps;
  }

  /** @param {number} goal */
  trainTo(goal) {
    this.goal = Math.min(goal, this.settings.steps);
    this.following = true;
    this.advance();
  }

  pause() {
    this.goal = this.step;
    this.onChange();
  }

  /**
   * Pause, and show an earlier snapshot.
   * @param {number} index
   */
  show(index) {
    this.cursor = index;
    this.following = false;
    this.pause();
  }

  /** Show the next snapshot, training one step if there is none. */
  forward() {
    if (this.cursor < this.snapshots.length - 1) this.show(this.cursor + 1);
    else this.trainTo((this.asked ?? this.step) + 1);
  }

  close() {
    this.worker.onmessage = this.worker.onerror = null;
    this.worker.terminate();
  }

  /** @param {Reply} reply */
  receive({ scene, snapshot }) {
    this.scene ??= scene ?? null;
    if (this.interim) this.snapshots.pop();
    this.snapshots.push(snapshot);
    this.interim = snapshot.step !== this.asked;
    this.asked = null;
    this.advance();
  }

  advance() {
    if (this.following) this.cursor = Math.max(0, this.snapshots.length - 1);
    if (this.asked === null && this.playing) {
      this.asked = Math.min(this.goal, nextKept(this.step));
      this.worker.postMessage(this.asked);
    }
    this.onChange();
  }
}
