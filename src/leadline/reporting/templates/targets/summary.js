// The counts at the head of the page and of the table, and the labels to filter by.

import { changed, isUnsaved } from "edits.js";
import { cell, foldedInto, stands, targets } from "list.js";
import { byId, counted, element } from "page.js";
import { refreshed, state } from "selection.js";
import { labelled } from "wording.js";

const RANKS = new Map([
  ["obstruction", -1],
  ["unknown", 1],
  ["boulder", 2],
  ["structure", 3],
]);

function countLabels(some) {
  const counts = new Map();
  for (const label of some.map((target) => cell(target, "label")))
    counts.set(label, (counts.get(label) ?? 0) + 1);
  const rank = (label) => RANKS.get(label) ?? 0;
  return [...counts].sort((a, b) => rank(a[0]) - rank(b[0]) || b[1] - a[1]);
}

function writeTally() {
  const all = targets();
  const single = all.filter((target) => stands(target) && !foldedInto(target));
  const kept = all.filter((target) => cell(target, "review") !== "rejected");
  const others = [
    [all.filter((target) => stands(target) && foldedInto(target)).length, "more in boulder fields"],
    [all.length - kept.length, "rejected"],
  ];
  byId("total").textContent = counted(single.length, "target");
  byId("tally").replaceChildren(
    ...countLabels(single).map(([label, count]) => labelled(`${count} ${label}`, label)),
    element(
      "div",
      others
        .filter(([count]) => count)
        .map((pair) => pair.join(" "))
        .join(", "),
    ),
  );
  for (const tile of document.querySelectorAll("[data-resurvey]")) {
    tile.textContent = kept.filter(
      (target) => cell(target, "resurvey") === tile.dataset.resurvey,
    ).length;
  }
  const edited = all.filter((target) => Object.keys(target.edits).length).length;
  byId("edited").hidden = !edited;
  byId("edited").querySelector("b").textContent = counted(edited, "target");
}

function listLabels() {
  const chosen = byId("by-label").value;
  const labels = new Set(
    [...countLabels(targets()).map(([label]) => label), chosen].filter(Boolean),
  );
  const options = [...labels].map((label) => new Option(label, label));
  byId("by-label").replaceChildren(new Option("Any label", ""), ...options);
  byId("by-label").value = chosen;
}

function writeProgress() {
  const all = targets();
  const due = all.filter((target) => !foldedInto(target));
  const done = due.filter((target) => cell(target, "review") !== "unreviewed");
  const shown =
    state.shown.length < all.length ? `${state.shown.length} of ${all.length} shown. ` : "";
  byId("progress").textContent =
    `${shown}${done.length} of ${due.length} reviewed${isUnsaved() ? ", not saved" : ""}.`;
}

for (const write of [writeTally, listLabels]) {
  changed.listen(write);
  write();
}
refreshed.listen(writeProgress);
