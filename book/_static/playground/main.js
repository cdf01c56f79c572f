"use strict";

(function main() {
  const play = element("#play", HTMLButtonElement);
  const forward = element("#forward", HTMLButtonElement);
  const time = element("#time", HTMLInputElement);
  const hold = element("#hold", HTMLInputElement);
  const curves = element("#curves", HTMLCanvasElement);
  const neurons = element("#neurons", HTMLCanvasElement);
  const points = element("#points", HTMLCanvasElement);

  /** @type {Run} */
  let run;
  let drawPending = false;

  /** @type {(selector: string, text: string) => void} */
  function write(selector, text) {
    const target = element(selector, HTMLElement);
    if (target.textContent !== text) target.textContent = text;
  }

  const showControls = buildControls(element("#fields", HTMLElement), (name, text) => {
    try {
      const settings = change(run.settings, name, text, hold.checked);
      start(settings, settings.steps);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      write("#problems", error.message);
      showControls(run.settings);
    }
  });

  const presets = PRESETS.map(({ name, note, settings: changes }) => {
    const settings = { ...DEFAULTS, ...changes };
    const button = document.createElement("button");
    button.textContent = name;
    button.onclick = () => start(settings, settings.steps);
    element("#presets", HTMLElement).append(button);
    return { button, note, settings };
  });

  /**
   * Replace the run with a new one, and train it to step `goal`.
   * @param {Settings} settings
   * @param {number} goal
   */
  function start(settings, goal) {
    run?.close();
    run = new Run(settings, requestDraw, (message) =>
      write("#problems", `Training stopped (${message}). Lower n or the width, and try again.`),
    );
    run.trainTo(goal);
    saveAddress();

    const preset = presets.find((it) => NAMES.every((key) => it.settings[key] === settings[key]));
    for (const { button } of presets) button.ariaPressed = String(button === preset?.button);
    showControls(settings);
    write("#problems", "");
    write("#note", preset?.note ?? "Your own settings.");
    write("#margin", spell(round(margin(settings), 3)));
    write("#laziness", spell(round(laziness(settings), 3)));
    write("#assumptions", assumptionsMet(settings).join(", "));
    showCommand(command(settings));
  }

  /**
   * Each flag goes in a span of its own, so that no line breaks at its hyphens.
   * @param {string[]} parts
   */
  function showCommand(parts) {
    const spans = parts.map((textContent) =>
      Object.assign(document.createElement("span"), { textContent }),
    );
    const spaced = spans.flatMap((span) => [" ", span]).slice(1);
    element("#command", HTMLElement).replaceChildren(...spaced);
  }

  function saveAddress() {
    const at = run.snapshots.at(run.cursor)?.step ?? 0;
    const hash = writeAddress({ settings: run.settings, hold: hold.checked, at });
    if (hash !== location.hash.slice(1)) history.replaceState(null, "", `#${hash}`);
  }

  function openAddress() {
    const state = readAddress(location.hash);
    hold.checked = state.hold;
    start(state.settings, state.at);
    const lines = state.problems.map((problem) => `Ignored in the address: ${problem}`);
    write("#problems", lines.join("\n"));
  }

  function requestDraw() {
    if (!drawPending) requestAnimationFrame(draw);
    drawPending = true;
  }

  function draw() {
    drawPending = false;
    const { settings, scene, snapshots, cursor, playing, finished } = run;
    const shown = snapshots.at(cursor);
    const busy = playing || run.asked !== null;
    const resting = finished ? "Finished" : run.step ? "Paused" : "Ready";
    write("#status", busy ? (scene ? "Training…" : "Sampling…") : resting);
    write("#play", playing ? "Pause" : finished ? "Replay" : "Play");
    write("#step", (shown?.step ?? 0).toLocaleString("en"));
    write("#train", shown ? percent(shown.train) : "–");
    write("#test", shown ? percent(shown.test) : "–");
    forward.ariaDisabled = String(shown?.step === settings.steps);
    time.max = String(Math.max(0, snapshots.length - 1));
    time.valueAsNumber = cursor;
    time.setAttribute("aria-valuetext", `step ${shown?.step ?? 0}`);

    // Browsers limit how often the address may change, so it waits for the run to rest.
    if (!busy && !time.matches(":active")) saveAddress();

    drawAccuracy(curves, snapshots, shown, settings.steps);
    if (!scene || !shown) {
      neurons.width = points.width = 0;
      element("#clusters", HTMLElement).replaceChildren();
      return;
    }
    drawNeurons(neurons, scene, shown);
    drawTestPoints(points, scene, shown, signal(settings));
    listClusters(scene, shown);
  }

  /** @type {(scene: Scene, shown: Snapshot) => void} */
  function listClusters(scene, shown) {
    const table = element("#clusters", HTMLTableSectionElement);
    table.replaceChildren();
    clusterScores(scene, shown).forEach(({ right, total }, c) => {
      const row = table.insertRow();
      const cells = [CLUSTERS[c].name, scene.sizes[c], scene.flips[c], `${right} of ${total}`];
      for (const text of cells) row.insertCell().textContent = String(text);
      row.cells[0].style.borderLeft = `6px solid ${CLUSTERS[c].colour}`;
    });
  }

  play.onclick = () => {
    write("#problems", "");
    if (run.playing) run.pause();
    else if (run.finished) start(run.settings, run.settings.steps);
    else run.trainTo(run.settings.steps);
  };
  forward.onclick = () => run.forward();
  element("#reset", HTMLButtonElement).onclick = () => start(run.settings, 0);
  time.oninput = () => run.show(time.valueAsNumber);
  time.onchange = time.onpointerup = requestDraw;
  hold.onchange = saveAddress;
  addEventListener("hashchange", openAddress);
  addEventListener("resize", requestDraw);
  openAddress();
})();
