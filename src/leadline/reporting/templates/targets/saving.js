// The list as a CSV file, whose `as_issued` cells tell the next run what was decided here.

import { markSaved, valueOf } from "edits.js";
import { cell, exists, listed, records } from "list.js";
import { byId, data } from "page.js";

const FORMULA = new RegExp(data.formula);
const guard = (text) => (FORMULA.test(text) ? `'${text}` : text);
const quote = (text) =>
  /^[#%!*>/]|[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;

/** For each changed cell, a value that it had before; and each depth that is no one's decision. */
function asIssued(target) {
  const issued = new URLSearchParams(listed(target, "as_issued"));
  for (const [name, saved] of Object.entries(target.saves)) {
    const former = [listed(target, name), ...saved].findLast((v) => v !== valueOf(target, name));
    if (name === "x" || name === "y") {
      if (former) issued.set(name, (former * data.metresPerUnit).toFixed(3));
    } else issued.set(name, former);
  }
  const isRestored = target.saves.z_top && cell(target, "doubtful_review") !== "accepted";
  const measured = target.isEstimated ? ["z_top", "z_bed", "height"] : isRestored ? ["z_top"] : [];
  for (const name of measured) issued.set(`measured.${name}`, cell(target, name));
  return issued.toString();
}

/** A target's cells. One that was added, saved and then undone has to be taken back. */
function cellsOf(target) {
  if (!Object.keys(target.saves).length) return target.cells;
  if (exists(target)) return new Map([...target.cells, ["as_issued", asIssued(target)]]);
  const last = Object.entries(target.saves).map(([name, saved]) => [name, saved.findLast(Boolean)]);
  return new Map([...target.listed, ...last, ["review", "rejected"]]);
}

function toCsv() {
  const rows = records()
    .filter((target) => exists(target) || target.saves.x)
    .map(cellsOf);
  const lines = [
    data.header,
    ...rows.map((cells) => data.header.map((name) => cells.get(name) ?? "")),
  ];
  const text = lines.map((line) => `${line.map(guard).map(quote).join(",")}\n`).join("");
  return /[^\0-\x7f]/.test(text) ? `\ufeff${text}` : text; // Without the mark, Excel misreads UTF-8.
}

export function save() {
  markSaved();
  const href = URL.createObjectURL(new Blob([toCsv()], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "targets.csv" }).click();
  byId("saved").hidden = false;
}
