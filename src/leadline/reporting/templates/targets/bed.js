// The ground of a plan: shaded relief, what was not searched, and lines at round coordinates.

import { begin, disc, line, roundStep, SHARPNESS, text } from "canvas.js";
import { data } from "page.js";

const stencil = document.createElement("canvas");
const panels = data.areas.flatMap((area) => area.panels);

await Promise.all(
  panels.flatMap((panel) =>
    ["relief", "unseen", "sparse"].map((name) => {
      panel[name] = Object.assign(new Image(), { src: panel[name] });
      return new Promise((resolve) => panel[name].addEventListener("load", resolve));
    }),
  ),
);

function pattern(size, background, paint) {
  const canvas = document.createElement("canvas");
  paint(begin(canvas, size, size, background));
  const repeated = canvas.getContext("2d").createPattern(canvas, "repeat");
  repeated.setTransform(new DOMMatrix().scale(1 / SHARPNESS));
  return repeated;
}

const UNSEEN = pattern(8, "#eef0f2", (pen) => {
  for (const x of [0, 8, 16])
    line(
      pen,
      [
        [x + 1, -1],
        [x - 9, 9],
      ],
      "#b9c1c8",
      0.8,
    );
});
const SPARSE = pattern(6, "#fff4d666", (pen) => disc(pen, 3, 3, 0.75, "#6b4e12b0"));

/** The left, top, width and height of a panel's picture, in whole pixels so that no seam shows. */
function frame(view, panel, width = panel.width, height = panel.height) {
  const snapped = (x, y) => view.at(x, y).map((at) => Math.round(at * SHARPNESS) / SHARPNESS);
  const [left, bottom] = snapped(panel.west, panel.south);
  const [right, top] = snapped(panel.west + width, panel.south + height);
  return [left, top, right - left, bottom - top];
}

/** Paint the bed, as relief or in one plain colour, and mark what was not seen. */
export function drawBed(pen, view, { plain = null, sparse = false } = {}) {
  const inView = panels
    .map((panel) => [panel, frame(view, panel)])
    .filter(([, [x, y, w, h]]) => x < view.width && y < view.height && x + w > 0 && y + h > 0);
  const layer = begin(stencil, view.width, view.height, "transparent");
  if (sparse) {
    for (const [panel, box] of inView) layer.drawImage(panel.sparse, ...box);
    Object.assign(layer, { globalCompositeOperation: "source-in", fillStyle: SPARSE });
    layer.fillRect(0, 0, view.width, view.height);
  }
  for (const [panel, box] of inView) {
    layer.save();
    layer.beginPath();
    layer.rect(...box);
    layer.clip();
    Object.assign(layer, { globalCompositeOperation: "destination-over", fillStyle: plain });
    if (plain) layer.fill();
    else
      layer.drawImage(panel.relief, ...frame(view, panel, panel.reliefWidth, panel.reliefHeight));
    layer.globalCompositeOperation = "destination-out";
    layer.drawImage(panel.unseen, ...box);
    layer.restore();
  }
  pen.fillStyle = UNSEEN;
  pen.fillRect(0, 0, view.width, view.height);
  pen.drawImage(stencil, 0, 0, view.width, view.height);
}

/** Lines at round coordinates, in the file's own units. */
export function drawGraticule(pen, view) {
  const unit = data.metresPerUnit;
  const step = roundStep(220 / view.scale / unit);
  const decimals = Math.max(0, -Math.floor(Math.log10(step)));
  const multiples = (middle, pixels) => {
    const [low, high] = [-1, 1].map((side) =>
      Math.floor((middle + (side * pixels) / 2 / view.scale) / unit / step),
    );
    return Array.from({ length: high - low }, (_, i) => (low + 1 + i) * step);
  };
  for (const east of multiples(view.x, view.width - 60)) {
    const [x] = view.at(east * unit, 0);
    line(
      pen,
      [
        [x, 0],
        [x, view.height],
      ],
      "#16232e1c",
    );
    text(pen, east.toFixed(decimals), x, view.height - 6, "center", "#44535f");
  }
  for (const north of multiples(view.y, view.height - 40)) {
    const [, y] = view.at(0, north * unit);
    line(
      pen,
      [
        [0, y],
        [view.width, y],
      ],
      "#16232e1c",
    );
    text(pen, north.toFixed(decimals), 6, y + 4, "left", "#44535f");
  }
}
