/* exported buildControls */
"use strict";

/**
 * The element that `selector` names, which must exist and be of the given kind.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @param {ParentNode} root
 */
function element(selector, kind, root = document) {
  const found = root.querySelector(selector);
  if (!(found instanceof kind)) throw new TypeError(`The page has no ${kind.name} ${selector}.`);
  return found;
}

/**
 * Give every setting a slider and a box to type in, and a tick box if it may be left unset.
 * @param {HTMLElement} parent
 * @param {(name: Name, text: string | null) => void} onChange
 * @returns {(settings: Settings) => void} A function that puts settings on show.
 */
function buildControls(parent, onChange) {
  const template = element("#field", HTMLTemplateElement);
  const updates = NAMES.map((name) => {
    const { label, stops, unset } = FIELDS[name];
    const row = document.importNode(template.content, true);
    const title = element(".title", HTMLLabelElement, row);
    const box = element("[type=text]", HTMLInputElement, row);
    const slider = element("[type=range]", HTMLInputElement, row);
    const tick = element("[type=checkbox]", HTMLInputElement, row);

    title.textContent = label;
    title.htmlFor = box.id = name;
    slider.id = `${name}-slider`;
    slider.max = String(stops.length - 1);
    slider.setAttribute("aria-label", `${label}, slider`);
    if (unset) element(".unset span", HTMLElement, row).textContent = unset;
    else element(".unset", HTMLElement, row).remove();

    slider.oninput = () => (box.value = spell(stops[slider.valueAsNumber]));
    slider.onchange = () => onChange(name, spell(stops[slider.valueAsNumber]));
    box.onchange = () => onChange(name, unset && !box.value.trim() ? null : box.value);
    tick.onchange = () => onChange(name, tick.checked ? null : box.value || "0");
    parent.append(row);

    return (/** @type {Settings} */ settings) => {
      const value = settings[name] ?? (name === "mu_norm" ? round(signal(settings), 6) : null);
      const gaps = stops.map((stop) => Math.abs(stop - (value ?? 0)));
      const beyond = (value ?? 0) > stops[stops.length - 1];
      slider.valueAsNumber = beyond ? stops.length - 1 : gaps.indexOf(Math.min(...gaps));
      box.value = value === null ? "" : spell(value);
      slider.setAttribute("aria-valuetext", box.value || "unset");
      tick.checked = settings[name] === null;
    };
  });
  return (settings) => updates.forEach((update) => update(settings));
}
