// Changing targets, and the history that undoes it.

import { ADDED_KEY, listed, nameOf, recompute, records, targetFor } from "list.js";
import { signal } from "page.js";
import { load, loadHistory, onOtherTab, store, storedKeys, storeHistory } from "storage.js";

/** Sent whenever any target has changed, here or in another tab. */
export const changed = signal();
export const history = loadHistory() ?? { done: [], undone: [] };

export const valueOf = (target, name) => target.edits[name] ?? listed(target, name);

/** The names of the cells that differ from the list as it was last saved, or else written. */
export const unsavedCells = (target) =>
  Object.keys({ ...target.edits, ...target.saves }).filter(
    (name) => valueOf(target, name) !== (target.saves[name]?.at(-1) ?? listed(target, name)),
  );

export const isUnsaved = () => records().some((target) => unsavedCells(target).length);

function fetchLatest(target) {
  const { edits, saves } = load(target.key) ?? target;
  Object.assign(target, { edits, saves });
  recompute(target);
}

function keep(target) {
  const { edits, saves } = target;
  store(target.key, {
    edits,
    saves,
    unsaved: unsavedCells(target).map((n) => [n, valueOf(target, n)]),
  });
}

function write(key, cells) {
  const target = targetFor(key);
  fetchLatest(target);
  for (const [name, value] of Object.entries(cells)) {
    if (value === listed(target, name)) delete target.edits[name];
    else target.edits[name] = value;
  }
  recompute(target);
  keep(target);
}

/** Make one step of the history, from pairs of a target and its new cells. */
export function editAll(pairs, what) {
  const parts = pairs.flatMap(([target, cells]) => {
    fetchLatest(target);
    const names = Object.keys(cells).filter((name) => cells[name] !== valueOf(target, name));
    const pick = (value) => Object.fromEntries(names.map((name) => [name, value(name)]));
    const [before, after] = [pick((name) => valueOf(target, name)), pick((name) => cells[name])];
    return names.length ? [{ key: target.key, before, after }] : [];
  });
  if (!parts.length) return;
  parts.forEach((part) => write(part.key, part.after));
  history.done.push({ what, parts });
  history.undone = [];
  storeHistory(history);
  changed.send();
}

export const edit = (target, cells, what) =>
  editAll([[target, cells]], `${nameOf(target)} ${what}`);

export function add(cells) {
  const target = targetFor(ADDED_KEY + crypto.getRandomValues(new Uint32Array(2)).join("-"));
  editAll([[target, { ...cells, review: "accepted" }]], "target added");
  return target;
}

/** Move the last step from one pile to the other. Returns the target that it was about. */
function replay(from, to, side) {
  const step = from.pop();
  if (!step) return null;
  step.parts.forEach((part) => write(part.key, part[side]));
  to.push(step);
  storeHistory(history);
  changed.send();
  return targetFor(step.parts[0].key);
}

export const undo = () => replay(history.done, history.undone, "before");
export const redo = () => replay(history.undone, history.done, "after");

/** Note each value that is about to be saved, as a later save may have to take it back. */
export function markSaved() {
  synchronise();
  for (const target of records().filter((each) => unsavedCells(each).length)) {
    for (const name of unsavedCells(target))
      (target.saves[name] ??= []).push(valueOf(target, name));
    keep(target);
  }
  changed.send();
}

function synchronise() {
  storedKeys().map(targetFor).filter(Boolean).forEach(fetchLatest);
}

synchronise();
onOtherTab(() => {
  synchronise();
  changed.send();
});
addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());
