// What a reviewer can do to the selected target.

import { edit, history, redo, undo } from "edits.js";
import { cell, listed, targets, topCells } from "list.js";
import { data } from "page.js";
import { neighbour, select, state } from "selection.js";

/** A label as typed, unless the list already spells it with other capitals. */
function spelling(typed, target) {
  const others = targets().filter((each) => each !== target);
  const known = [...data.labels, ...others.map((each) => cell(each, "label"))];
  return known.find((label) => label.toLowerCase() === typed.toLowerCase()) ?? typed;
}

export function review(status) {
  if (!state.selected) return;
  const next = neighbour(1);
  edit(state.selected, { review: status }, status);
  select(next, Boolean(next));
}

export function relabel(typed, target = state.selected) {
  if (!target) return;
  const label = spelling(typed.trim() || "unknown", target);
  edit(target, { label, review: "accepted" }, `labelled ${label}`);
}

export const annotate = (note, target) => edit(target, { note: note.trim() }, "noted");

export function unreview() {
  const target = state.selected;
  if (!target) return;
  const label = cell(target, "detected_label") || listed(target, "label");
  edit(target, { review: "unreviewed", label }, "made unreviewed");
}

/** Make [x, y, z], one of the target's doubtful soundings, its top. */
export function acceptSoundings(top) {
  edit(state.selected, { doubtful_review: "accepted", ...topCells(top) }, "soundings accepted");
}

export function rejectSoundings() {
  const target = state.selected;
  const wasAccepted = cell(target, "doubtful_review") === "accepted";
  const top = wasAccepted ? topCells(target.measuredTop ?? undefined) : {};
  edit(target, { doubtful_review: "rejected", ...top }, "soundings rejected");
}

export const stepBack = () => select(undo(), true);
export const stepForward = () => select(redo(), true);

/** After the page has moved on, "take it back" means the last decision, not the target in view. */
export const takeBack = () => (state.isMovedOn && history.done.length ? stepBack() : unreview());
