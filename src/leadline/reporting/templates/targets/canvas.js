// Drawing that the plan and the targets' views share. Sizes are in the picture's own pixels.

import { data } from "page.js";

export const INK = "#16232e";
export const HALO = "#ffffffd9";
export const SHARPNESS = 2; // device pixels to each of ours, for print
export const NORTH = data.shared.crs ? "N" : "+y";
export const FONT = "12px system-ui, sans-serif";

export function begin(canvas, width, height, background = "#fff") {
  Object.assign(canvas, { width: width * SHARPNESS, height: height * SHARPNESS });
  const pen = canvas.getContext("2d");
  pen.scale(SHARPNESS, SHARPNESS);
  Object.assign(pen, { font: FONT, lineJoin: "round", fillStyle: background });
  pen.fillRect(0, 0, width, height);
  return pen;
}

/** A plan view: `scale` pixels to the metre, with (x, y) in the middle. */
export function planView(x, y, scale, width, height) {
  const at = (east, north) => [width / 2 + (east - x) * scale, height / 2 - (north - y) * scale];
  const place = (right, down) => [x + (right - width / 2) / scale, y - (down - height / 2) / scale];
  return { x, y, scale, width, height, at, place };
}

export function text(pen, words, x, y, align = "left", colour = INK) {
  Object.assign(pen, { textAlign: align, lineWidth: 3, strokeStyle: HALO, fillStyle: colour });
  pen.strokeText(words, x, y);
  pen.fillText(words, x, y);
}

export function stroke(pen, path, colour, width = 1, dashes = []) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.setLineDash(dashes);
  pen.stroke(path);
  pen.setLineDash([]);
}

export function line(pen, corners, ...style) {
  const path = new Path2D();
  corners.forEach(([x, y]) => path.lineTo(x, y));
  stroke(pen, path, ...style);
}

/** A line that shows on any ground. */
export function boldLine(pen, corners, colour = INK, width = 1.6) {
  line(pen, corners, HALO, width + 3);
  line(pen, corners, colour, width);
}

export function disc(pen, x, y, radius, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

/** The sign for a least depth: a triangle that points down at it. */
export function topMark(pen, x, y) {
  boldLine(pen, [
    [x, y],
    [x - 4, y - 8],
    [x + 4, y - 8],
    [x, y],
  ]);
}

/** The largest of 1, 2 and 5 times a power of ten that is no more than `most`. */
export function roundStep(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return Number((power * [5, 2, 1].find((step) => step * power <= most * 1.0001)).toPrecision(1));
}

export function scaleBar(pen, scale, longest, right, y) {
  const metres = roundStep(longest / scale);
  const left = right - metres * scale;
  boldLine(pen, [
    [left, y - 4],
    [left, y],
    [right, y],
    [right, y - 4],
  ]);
  text(pen, `${metres} m`, (left + right) / 2, y - 6, "center");
}

export function northArrow(pen, x, y) {
  boldLine(pen, [
    [x, y + 20],
    [x, y],
    [x - 4, y + 7],
    [x, y],
    [x + 4, y + 7],
  ]);
  text(pen, NORTH, x, y + 33, "center");
}
