// One target's plan, section and 3D view, drawn from the soundings round it.

import { drawBed } from "bed.js";
import {
  begin,
  disc,
  INK,
  line,
  NORTH,
  northArrow,
  planView,
  scaleBar,
  text,
  topMark,
} from "canvas.js";
import { offsetIn, outline, placeOn } from "footprint.js";
import { onGestures } from "gestures.js";
import { DOUBTFUL, doubtfulOf, NOISE, OWN, reachOf, soundingsOf } from "soundings.js";
import { topOf } from "wording.js";

const SIZE = 300; // pixels
const RADII = [0.75, 1.3, 0.85, 0.6]; // by kind
const DASHED = [1, [4, 3]];

/** Paint from far to near. `project` gives a point's place in the picture and its nearness. */
function drawPoints(pen, points, project, radius) {
  const placed = points.map((point) => [...project(point), point]).sort((a, b) => a[2] - b[2]);
  for (const [x, y, , { kind, colour }] of placed)
    if (kind !== DOUBTFUL) disc(pen, x, y, radius * RADII[kind], colour);
  for (const [x, y, , { colour }] of placed.filter(([, , , { kind }]) => kind === DOUBTFUL)) {
    for (const side of [-3, 3])
      line(
        pen,
        [
          [x - 3, y - side],
          [x + 3, y + side],
        ],
        colour,
        1.6,
      );
  }
}

/** The lowest and highest z of a target, and of its soundings of some kinds. */
function heightRange(target, points, kinds) {
  const levels = points.filter(({ kind }) => kinds.includes(kind)).map(({ z }) => z);
  levels.push(target.bed, target.top ?? target.bed);
  return [Math.min(...levels), Math.max(...levels)];
}

function drawPlan(canvas, { target, points, reach, radius }) {
  const pen = begin(canvas, SIZE, SIZE);
  const view = planView(target.x, target.y, SIZE / 2 / reach, SIZE, SIZE);
  const solid = points.filter((point) => point.kind !== NOISE);
  drawBed(pen, view, { plain: "#e3eef1" });
  drawPoints(pen, solid, ({ x, y, z }) => [...view.at(x, y), z], radius);
  line(
    pen,
    outline(target).map((at) => view.at(...at)),
    INK,
    ...DASHED,
  );
  for (const [name, side] of Object.entries({ A: -1, B: 1 })) {
    const [from, to, letter] = [0.74, 0.84, 0.91].map((share) =>
      view.at(...placeOn(target, side * share * reach, 0)),
    );
    line(pen, [from, to], INK, 1.6);
    text(pen, name, letter[0], letter[1] + 4, "center");
  }
  if (target.topAt) topMark(pen, ...view.at(...target.topAt));
  if (!solid.length) text(pen, "No soundings here", SIZE / 2, 40, "center");
  scaleBar(pen, view.scale, SIZE / 3, SIZE - 12, SIZE - 12);
  northArrow(pen, 18, 10);
}

function drawSection(canvas, { target, points, reach, radius }) {
  const [low, high] = heightRange(target, points, [OWN, DOUBTFUL]);
  const [width, height] = [2 * SIZE, Math.round((2 * SIZE) / 2.8)];
  const pen = begin(canvas, width, height);
  const scale = Math.min(width / 2 / reach, (height - 50) / Math.max(high - low, 0.1));
  const up = (z) => height / 2 - (z - (low + high) / 2) * scale;
  const project = ({ x, y, z }) => {
    const [along, across] = offsetIn(target, x, y);
    return [width / 2 + along * scale, up(z), across];
  };
  const isInSlab = (point) =>
    point.kind === OWN ||
    point.kind === DOUBTFUL ||
    Math.abs(project(point)[2]) <= Math.max(target.width / 2, 0.15);
  drawPoints(pen, points.filter(isInSlab), project, radius);
  if (target.top !== null) {
    for (const z of [target.top, target.bed])
      line(
        pen,
        [
          [0, up(z)],
          [width, up(z)],
        ],
        "#7d8a95",
        ...DASHED,
      );
    text(pen, `top ${topOf(target.top)} m`, 26, up(target.top) - 5);
    text(pen, `bed ${target.bed.toFixed(2)} m`, 26, up(target.bed) + 15);
  }
  if (target.topAt)
    topMark(pen, ...project({ x: target.topAt[0], y: target.topAt[1], z: target.top }));
  text(pen, "A", 8, 16);
  text(pen, "B", width - 8, 16, "right");
  scaleBar(pen, scale, width / 4, width - 12, height - 10);
}

function drawTurned(canvas, { target, points, reach, radius }, { yaw, pitch }) {
  const [low, high] = heightRange(target, points, [OWN]); // Strays far above would dwarf it.
  const pen = begin(canvas, SIZE, SIZE);
  const scale = SIZE / 2 / Math.max(reach, 0.6 * (high - low));
  const project = (point) => {
    const [away, right] = offsetIn({ x: target.x, y: target.y, heading: yaw }, point.x, point.y);
    const z = point.z - (low + high) / 2;
    const up = away * Math.sin(pitch) + z * Math.cos(pitch);
    return [
      SIZE / 2 + right * scale,
      SIZE / 2 - up * scale,
      z * Math.sin(pitch) - away * Math.cos(pitch),
    ];
  };
  const onBed = ([x, y]) => project({ x, y, z: target.bed });
  drawPoints(
    pen,
    points.filter(({ x, y }) => Math.hypot(x - target.x, y - target.y) <= reach),
    project,
    radius,
  );
  line(pen, outline(target).map(onBed), "#16232e88", ...DASHED);
  const [x, y] = onBed([target.x, target.y + reach * 0.93]);
  text(pen, NORTH, x, y + 4, "center");
  scaleBar(pen, scale, SIZE / 3, SIZE - 12, SIZE - 12);
}

/** What the three views share. With a `limit` of null, the doubtful soundings are left out. */
function sceneOf(target, limit) {
  const points = [...soundingsOf(target), ...(limit === null ? [] : doubtfulOf(target, limit))];
  const radius = Math.min(3.4, Math.max(1.2, 105 / Math.sqrt(points.length)));
  return { target, points, radius, reach: reachOf(target) };
}

/** Views on the canvases that `canvas` gives by name. `turn` turns the 3D one. */
export function createViews(canvas) {
  const eye = { yaw: -0.5, pitch: 0.6 };
  let scene;

  function turn(right, down) {
    eye.yaw += right / 90;
    eye.pitch = Math.min(Math.max(eye.pitch + down / 90, -0.3), Math.PI / 2);
    if (scene) drawTurned(canvas("turn"), scene, eye);
  }

  function show(target, limit) {
    scene = sceneOf(target, limit);
    drawPlan(canvas("plan"), scene);
    drawSection(canvas("section"), scene);
    turn(0, 0);
  }

  const move = (to, from) => turn(to[0] - from[0], to[1] - from[1]);
  onGestures(canvas("turn"), { press: () => ({ move }) });
  return { show, turn };
}
