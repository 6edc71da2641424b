// A printed page for each target. They exist only while the report is being printed.

import { isDoubtShown, isInDoubt, stands } from "list.js";
import { drawLocator } from "plan.js";
import { byId, counted } from "page.js";
import { refreshed, state } from "selection.js";
import { createViews } from "views.js";
import { writeFacts } from "wording.js";

const SHEETS_AT_ONCE = 300;
const [REDUCTION, QUALITY] = [0.75, 0.6]; // about 140 dots an inch
const range = byId("sheet-range");
const canvases = Object.fromEntries(
  ["plan", "turn", "section", "locator"].map((name) => [name, document.createElement("canvas")]),
);
const views = createViews((name) => canvases[name]);

/** A PDF keeps a JPEG as it is, but would keep a canvas dot by dot, at twenty times the size. */
function toJpeg(canvas) {
  const [width, height] = [canvas.width * REDUCTION, canvas.height * REDUCTION];
  const reduced = Object.assign(document.createElement("canvas"), { width, height });
  reduced.getContext("2d").drawImage(canvas, 0, 0, width, height);
  return reduced.toDataURL("image/jpeg", QUALITY);
}

function createSheet(target) {
  const sheet = byId("sheet").content.firstElementChild.cloneNode(true);
  writeFacts(sheet, target);
  const limit = isInDoubt(target) ? Infinity : target.top + 0.001;
  views.show(target, isDoubtShown(target) ? limit : null);
  drawLocator(canvases.locator, target);
  for (const image of sheet.querySelectorAll("img")) {
    image.src = toJpeg(canvases[image.dataset.view]);
  }
  return sheet;
}

function writeRanges() {
  const count = state.shown.filter(stands).length;
  const ranges = Array.from({ length: Math.ceil(count / SHEETS_AT_ONCE) }, (_, i) => {
    const last = Math.min((i + 1) * SHEETS_AT_ONCE, count);
    return new Option(`sheets ${i * SHEETS_AT_ONCE + 1} to ${last} of ${count}`);
  });
  const chosen = Math.max(0, Math.min(range.selectedIndex, ranges.length - 1));
  range.replaceChildren(...ranges);
  range.selectedIndex = chosen;
  byId("sheet-count").textContent = counted(count, "sheet");
  byId("sheet-notice").hidden = ranges.length < 2;
}

function createSheets() {
  const first = Math.max(0, range.selectedIndex) * SHEETS_AT_ONCE;
  const chosen = state.shown.filter(stands).slice(first, first + SHEETS_AT_ONCE);
  if (!byId("sheets").children.length) byId("sheets").replaceChildren(...chosen.map(createSheet));
}

refreshed.listen(writeRanges);
byId("print").addEventListener("click", () => print());
addEventListener("beforeprint", createSheets);
addEventListener("afterprint", () => byId("sheets").replaceChildren());
