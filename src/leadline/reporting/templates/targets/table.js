// The table. Of a long list, only the rows near those in view are in the document.

import { cell, isInDoubt, nameOf, remark, stands } from "list.js";
import { byId, data, element } from "page.js";
import { refreshed, select, sortBy, state } from "selection.js";
import { depthOf, labelColour, sizeText, topOf, two } from "wording.js";

const ROW_HEIGHT = 36; // pixels, as in the style sheet
const MOST_ROWS = 200;
const [list, body] = [byId("list"), document.querySelector("#list tbody")];
const rows = new WeakMap(); // A row is kept as long as its target's cells are.
const targetOf = new WeakMap();

function createRow(target) {
  const label = element("td", cell(target, "label"), "text label");
  label.append(element("small", remark(target).replace(" to name", ""), "faint"));
  const level = cell(target, "least_depth") ? depthOf(target.top) : `z = ${topOf(target.top)}`;
  const depth = element("td", target.top === null ? "not known" : level);
  if (isInDoubt(target)) depth.append(element("small", "may be less", "doubt"));
  const row = element("tr", "", `${cell(target, "review")} ${stands(target) ? "" : "gone"}`);
  row.style.setProperty("--label", labelColour(cell(target, "label")));
  row.append(
    element("td", nameOf(target), "text"),
    label,
    ...["score", "x", "y"].map((name) => element("td", two(cell(target, name)))),
    depth,
    element("td", sizeText(target)),
    element("td", cell(target, "review"), "text review"),
  );
  if (data.header.includes("resurvey")) row.append(element("td", cell(target, "resurvey"), "text"));
  targetOf.set(row, target);
  return row;
}

function rowFor(target) {
  if (!rows.has(target.cells)) rows.set(target.cells, createRow(target));
  rows.get(target.cells).setAttribute("aria-selected", target === state.selected);
  return rows.get(target.cells);
}

/** Rows that stay are left in place, so that a click which began on one still ends on it. */
function write(first, count) {
  const wanted = state.shown.slice(first, first + count).map(rowFor);
  const isWanted = new Set(wanted);
  [...body.rows].filter((row) => !isWanted.has(row)).forEach((row) => row.remove());
  let next = body.firstElementChild;
  for (const row of wanted) {
    if (row === next) next = next.nextElementSibling;
    else body.insertBefore(row, next);
  }
  list.style.setProperty("--before", `${first * ROW_HEIGHT}px`);
  list.style.setProperty(
    "--after",
    `${(state.shown.length - first - wanted.length) * ROW_HEIGHT}px`,
  );
}

function writeNear(index) {
  write(Math.max(0, Math.min(index - MOST_ROWS / 2, state.shown.length - MOST_ROWS)), MOST_ROWS);
}

function showSelected() {
  const index = state.shown.indexOf(state.selected);
  writeNear(index);
  const [latest, earliest] = [
    (index - 1) * ROW_HEIGHT,
    (index + 3) * ROW_HEIGHT - list.clientHeight,
  ];
  list.scrollTop = Math.max(Math.min(list.scrollTop, latest), earliest);
}

function sortOn(heading, name) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  document.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  sortBy(name, heading.classList.contains("text"), name === "z_top" ? -sign : sign);
}

refreshed.listen(showSelected);
list.addEventListener(
  "scroll",
  () => matchMedia("print").matches || writeNear(Math.floor(list.scrollTop / ROW_HEIGHT)),
);
body.addEventListener("click", (event) => select(targetOf.get(event.target.closest("tr"))));
for (const button of document.querySelectorAll("[data-sort]")) {
  button.addEventListener("click", () => sortOn(button.parentElement, button.dataset.sort));
}
addEventListener("beforeprint", () => write(0, state.shown.length));
addEventListener("afterprint", showSelected);
