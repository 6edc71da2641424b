// The plan of each surveyed area, which pans and zooms, and reads out what is under the pointer.

import { drawBed, drawGraticule } from "bed.js";
import { begin, northArrow, planView, scaleBar } from "canvas.js";
import { distance } from "footprint.js";
import { onGestures, placeOf } from "gestures.js";
import { cellAt, degreesAt } from "ground.js";
import { targets } from "list.js";
import { drawFields, drawMarkers } from "markers.js";
import { data } from "page.js";
import { refreshed, state } from "selection.js";
import { createTools } from "tools.js";
import { degreesText, levelText } from "wording.js";

const PAPER = [720, 520]; // pixels; leaves room for the heading on Letter
const FINGERTIP = 10; // pixels
const CLOSEST = 600; // pixels to the metre

/** The view that holds an area and the targets in and near it. */
function fitView(area, width, height) {
  const margin = Math.max(area.width, area.height) / 2;
  const [low, high] = [
    [area.west, area.south],
    [area.west + area.width, area.south + area.height],
  ];
  const places = targets().map(({ x, y }) => [x, y]);
  const near = places.filter((at) =>
    at.every((v, i) => v > low[i] - margin && v < high[i] + margin),
  );
  const [west, south] = low.map((edge, i) =>
    near.reduce((least, at) => Math.min(least, at[i]), edge),
  );
  const [east, north] = high.map((edge, i) =>
    near.reduce((most, at) => Math.max(most, at[i]), edge),
  );
  const scale = 0.94 * Math.min(width / (east - west), height / (north - south));
  return planView((west + east) / 2, (south + north) / 2, scale, width, height);
}

export function drawLocator(canvas, target) {
  const size = 210;
  const away = (area) =>
    distance([area.west + area.width / 2, area.south + area.height / 2], [target.x, target.y]);
  const [area] = [...data.areas].sort((a, b) => away(a) - away(b));
  const pen = begin(canvas, size, size);
  if (!area) return;
  const view = fitView(area, size, size);
  drawBed(pen, view);
  drawMarkers(pen, view, [target], target);
  scaleBar(pen, view.scale, size / 3, size - 10, size - 10);
}

function describePlace(x, y) {
  const [sounded, degrees] = [cellAt(x, y), degreesAt(x, y)];
  const position = [x, y].map((metres) => (metres / data.metresPerUnit).toFixed(2)).join(", ");
  const level = sounded ? levelText(sounded[2]) : "no soundings";
  const sought = sounded?.[3] && `searched for ${sounded[3]} m cubes`;
  return [`${position} ${data.shared.units}`, level, sought, degrees && degreesText(...degrees)];
}

export function createPlan(figure, area) {
  const [canvas, sparse, readout] = ["canvas", "input", "output"].map((tag) =>
    figure.querySelector(tag),
  );
  const ground = document.createElement("canvas"); // drawn again only when the view changes
  const tools = createTools(drawSoon, use);
  let whole, view, groundView, tool, frame;

  function draw() {
    const { width, height } = view;
    if (groundView !== view) {
      const under = begin(ground, width, height);
      drawBed(under, (groundView = view), { sparse: sparse.checked });
      drawGraticule(under, view);
      drawFields(under, view);
    }
    const pen = begin(canvas, width, height);
    pen.drawImage(ground, 0, 0, width, height);
    drawMarkers(pen, view, state.shown, state.selected);
    tools.draw(pen, view, tool, FINGERTIP / view.scale);
    scaleBar(pen, view.scale, Math.min(170, width / 3), width - 18, height - 30);
    northArrow(pen, width - 26, 14);
  }

  function drawSoon() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(draw);
  }

  function layOut(width, tallest) {
    const height = Math.round(
      Math.max(260, Math.min(tallest, (width * area.height) / area.width + 60)),
    );
    view = whole = fitView(area, width, height);
    draw();
  }

  /** Magnify by a factor, and bring what lay under one pixel under another. */
  function zoom(factor, to = [view.width / 2, view.height / 2], from = to) {
    const scale = Math.min(
      Math.max(view.scale * factor, whole.scale / 2),
      Math.max(whole.scale, CLOSEST),
    );
    const [x, y] = view.place(...from);
    const { width, height } = view;
    const moved = planView(
      x - (to[0] - width / 2) / scale,
      y + (to[1] - height / 2) / scale,
      scale,
      width,
      height,
    );
    view = factor ? moved : whole;
    drawSoon();
  }

  function use(name) {
    canvas.dataset.tool = tool = name;
    for (const button of figure.querySelectorAll("button[data-tool]"))
      button.ariaPressed = button.dataset.tool === name;
    drawSoon();
  }

  /** The tool's answer to a press. A drag that it has no use for pans. */
  function press(pixel) {
    const { move, drop, ...rest } = tools.presses[tool](
      view.place(...pixel),
      FINGERTIP / view.scale,
    );
    if (!move) return { ...rest, move: (to, from) => zoom(1, to, from) };
    return {
      ...rest,
      move: (to) => move(view.place(...to)),
      drop: (to) => drop?.(view.place(...to)),
    };
  }

  function readOut(event) {
    const parts = [
      tool === "ruler" && tools.measurement(),
      ...describePlace(...view.place(...placeOf(event, canvas))),
    ];
    readout.textContent = parts.filter(Boolean).join(" · ");
  }

  function onWheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(event.deltaY < 0 ? 1.25 : 0.8, placeOf(event, canvas));
  }

  onGestures(canvas, { press, pinch: zoom });
  for (const kind of ["pointermove", "pointerup"]) canvas.addEventListener(kind, readOut);
  canvas.addEventListener("wheel", onWheel, { passive: false });
  for (const button of figure.querySelectorAll("button")) {
    button.addEventListener("click", () =>
      button.dataset.tool ? use(button.dataset.tool) : zoom(Number(button.dataset.zoom)),
    );
  }
  sparse.addEventListener("change", () => zoom(1));
  // The plan takes every touch, so it leaves some of the screen to scroll by.
  const fitScreen = () =>
    layOut(Math.max(240, figure.clientWidth), Math.min(720, 0.75 * innerHeight));
  addEventListener(
    "resize",
    () => figure.clientWidth !== view.width && !matchMedia("print").matches && fitScreen(),
  );
  addEventListener("beforeprint", () => layOut(...PAPER));
  addEventListener("afterprint", fitScreen);
  refreshed.listen(drawSoon);
  use("select");
  fitScreen();
}
