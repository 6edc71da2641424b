// Targets and boulder fields on a plan.

import { boldLine, FONT, HALO, stroke, text, topMark } from "canvas.js";
import { cell, remark, stands } from "list.js";
import { drawNames } from "names.js";
import { data } from "page.js";
import { labelColour } from "wording.js";

const MOST_NAMES = 150;
const LARGE = 30; // pixels of length from which a least depth has a place of its own
// In a resurvey the colour tells the change, and so does the sign for those who print in grey.
const CHANGES = {
  new: { colour: "#d7263d", sign: "+" },
  remaining: { colour: "#16232e", sign: "" },
  removed: { colour: "#0b8f5a", sign: "×", dashes: [5, 3] },
  "not seen": { colour: "#c46a00", sign: "…", dashes: [1.5, 2.5] },
};
const REJECTED = { colour: "#7d8a95", sign: "", dashes: [3, 3] };

function styleOf(target) {
  if (cell(target, "review") === "rejected") return REJECTED;
  const style = CHANGES[cell(target, "resurvey")] ?? { colour: labelColour(cell(target, "label")) };
  return { ...style, sign: style.sign || (remark(target) ? "?" : "") };
}

/** A target's ring in pixels: its middle, and half its length and width. */
function ringOf(target, view, smallest) {
  const [x, y] = view.at(target.x, target.y);
  const half = (metres) => Math.max(smallest, (metres / 2) * view.scale + smallest / 2);
  return {
    target,
    x,
    y,
    along: half(target.length),
    across: half(target.width),
    ...styleOf(target),
  };
}

function trace(path, { target, x, y, along, across }) {
  if (along < 5) return path.rect(x - along, y - along, 2 * along, 2 * along);
  const ring = new Path2D();
  ring.roundRect(-across, -along, 2 * across, 2 * along, Math.min(along, across, LARGE / 2));
  path.addPath(ring, new DOMMatrix().translate(x, y).rotate((target.heading * 180) / Math.PI));
}

function drawRing(pen, ring, weight, halo) {
  const path = new Path2D();
  trace(path, ring);
  if (halo) stroke(pen, path, halo, 2 * weight);
  stroke(pen, path, ring.colour, weight, ring.dashes);
}

export function drawMarkers(pen, view, shown, selected) {
  const inView = shown.filter((target) => {
    const [[x, y], reach] = [view.at(target.x, target.y), (target.length / 2) * view.scale];
    return x > -reach && y > -reach && x < view.width + reach && y < view.height + reach;
  });
  const isCrowded = inView.length > MOST_NAMES;
  const rings = inView.map((target) =>
    ringOf(target, view, isCrowded && target !== selected ? 3 : 7),
  );
  const chosen = rings.filter((ring) => ring.target === selected);
  for (const ring of rings) drawRing(pen, ring, isCrowded ? 1.2 : 2, isCrowded ? null : HALO);
  for (const ring of chosen) drawRing(pen, ring, 3.5, "#ffe94d");
  pen.font = `600 ${FONT}`;
  for (const { target, x, y, along, sign, colour } of rings) {
    if (sign && along > 5) text(pen, sign, x, y + 4, "center", colour);
    if (along > LARGE && target.topAt && stands(target)) topMark(pen, ...view.at(...target.topAt));
  }
  const named = isCrowded
    ? rings.filter((ring) => ring.along > LARGE / 2).slice(0, MOST_NAMES)
    : rings;
  drawNames(pen, view, [...new Set([...chosen, ...named])]);
  pen.font = FONT;
}

export function drawFields(pen, view) {
  for (const field of data.fields) {
    for (const ring of field.rings)
      boldLine(
        pen,
        ring.map((at) => view.at(...at)),
        labelColour("boulder"),
        2,
      );
    const [x, y] = ["x", "y"].map((name) => field.shoalest[name] * data.metresPerUnit);
    if (data.fields.length <= MOST_NAMES) text(pen, field.name, ...view.at(x, y), "center");
  }
}
