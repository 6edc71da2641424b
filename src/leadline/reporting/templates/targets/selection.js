// Which targets the filters show, in what order, and which one is selected.

import { changed } from "edits.js";
import { cell, exists, foldedInto, isInDoubt, nameOf, remark, targets } from "list.js";
import { byId, data, signal } from "page.js";

/** `isMovedOn` is true when the page, and not the person, chose the selected target. */
export const state = { shown: [], selected: null, isMovedOn: false };
export const refreshed = signal();
let compare = () => 0;

function isInside(ring, { x, y }) {
  const crossings = ring.slice(1).filter(([east, north], i) => {
    const [fromEast, fromNorth] = ring[i];
    const share = (y - fromNorth) / (north - fromNorth);
    return north > y !== fromNorth > y && x < fromEast + share * (east - fromEast);
  });
  return crossings.length % 2 === 1;
}

/** A field's rocks stay folded only until someone looks for them, in whatever way. */
function passesFilters() {
  const words = byId("search").value.trim().toLowerCase();
  const [label, review, resurvey, field] = ["label", "review", "resurvey", "field"].map(
    (name) => byId(`by-${name}`).value,
  );
  const least = Number(byId("by-score").value);
  const rings = data.fields.find((each) => each.name === field)?.rings;
  const isInScope = rings
    ? (t) => cell(t, "boulder_field") === field || rings.some((ring) => isInside(ring, t))
    : (t) => words || label || resurvey || review === "doubtful" || !foldedInto(t);
  const texts = (t) => [nameOf(t), cell(t, "label"), cell(t, "note"), remark(t)];
  return (t) =>
    isInScope(t) &&
    (!label || cell(t, "label") === label) &&
    (!resurvey || cell(t, "resurvey") === resurvey) &&
    (!review || (review === "doubtful" ? isInDoubt(t) : cell(t, "review") === review)) &&
    Number(cell(t, "score")) >= least &&
    (!words || texts(t).some((text) => text.toLowerCase().includes(words)));
}

/** The selected target stays until it is left, so that no decision lands on the next one. */
export function refresh() {
  const passes = passesFilters();
  state.shown = targets().filter((target) => target === state.selected || passes(target));
  state.shown.sort(compare);
  if (!state.selected || !exists(state.selected)) state.selected = state.shown[0] ?? null;
  refreshed.send();
}

export function select(target, isMovedOn = false) {
  document.activeElement?.closest("#detail input")?.blur(); // What was typed belongs to the last one.
  Object.assign(state, { selected: target ?? state.selected, isMovedOn });
  refresh();
}

export const neighbour = (step) => state.shown[state.shown.indexOf(state.selected) + step];

export function sortBy(name, isText, sign) {
  const order = isText ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
  compare = (a, b) => sign * order(cell(a, name), cell(b, name));
  refresh();
}

function refilter() {
  const isKept = state.selected && passesFilters()(state.selected);
  Object.assign(state, { selected: isKept ? state.selected : null, isMovedOn: false });
  refresh();
}

byId("filters").addEventListener("input", refilter);
for (const button of document.querySelectorAll("[data-field]")) {
  button.addEventListener("click", () => {
    byId("by-field").value = button.dataset.field;
    refilter();
    byId("filters").scrollIntoView({ behavior: "smooth" });
  });
}
changed.listen(refresh);
