// Targets and places in words.

import { cell, isRedrawn, nameOf, ownCells, remark } from "list.js";
import { counted, data, element } from "page.js";

const LABEL_COLOURS = {
  tire: "#d7263d",
  drum: "#8e3bc4",
  pipe: "#1565d8",
  block: "#0b8f5a",
  boulder: "#8a6a4a",
  anchor: "#d6409f",
  bicycle: "#e07b00",
  unknown: "#37424c",
  obstruction: "#7a0010",
  structure: "#66707a",
};

export const labelColour = (label) =>
  Object.hasOwn(LABEL_COLOURS, label) ? LABEL_COLOURS[label] : "#00838f";

export function labelled(words, label) {
  const span = element("span", words, "dot");
  span.style.setProperty("--label", labelColour(label));
  return span;
}

/** A cell's number to two decimals. */
export const two = (text) => (text === "" ? "" : Number(text).toFixed(2));

/** Centimetres, rounded towards less water. */
export const depthOf = (z) => (Math.floor((data.waterLevel - z) * 100 + 1e-6) / 100).toFixed(2);
export const topOf = (z) => (Math.ceil(z * 100 - 1e-6) / 100).toFixed(2);

export const levelText = (z) =>
  z < data.waterLevel ? `${depthOf(z)} m deep (z = ${topOf(z)} m)` : `z = ${topOf(z)} m`;

export const sizeText = (target) =>
  Number(cell(target, "length"))
    ? ["length", "width", "height"].map((name) => two(cell(target, name)) || "?").join(" × ")
    : "";

/** Degrees and decimal minutes, as a chart plotter shows them. */
function angle(degrees, sides) {
  const minutes = Math.round(Math.abs(degrees) * 60e5) / 1e5;
  const part = (minutes % 60).toFixed(5).padStart(8, "0");
  return `${Math.floor(minutes / 60)}° ${part}′ ${sides[+(degrees < 0)]}`;
}

export const degreesText = (longitude, latitude) =>
  `${angle(latitude, "NS")}, ${angle(longitude, "EW")}`;

function doubtText(target) {
  const count = Number(cell(target, "doubtful_points"));
  if (!count) return "";
  const decision = cell(target, "doubtful_review") || "not yet judged";
  return `${counted(count, "sounding")}, up to ${levelText(Number(cell(target, "doubtful_z")))}: ${decision}`;
}

function depthSource(target) {
  if (target.isEstimated) return "read from the plan, until the next run measures it";
  return isRedrawn(target) ? "as it was before it was redrawn; the next run measures it again" : "";
}

/** Pairs of a heading and its text. */
function facts(target) {
  const get = (name) => cell(target, name);
  const place = (prefix) =>
    get(`${prefix}x`) && `${get(`${prefix}x`)}, ${get(`${prefix}y`)} ${get("units")}`;
  const degrees = (prefix) =>
    get("crs") &&
    get(`${prefix}latitude`) &&
    degreesText(get(`${prefix}longitude`), get(`${prefix}latitude`));
  const joined = (...parts) => parts.filter(Boolean).join("; ");
  const within = (radius) =>
    radius && `within ${(Math.ceil(radius * 100) / 100).toFixed(2)} m (95%)`;
  const stated = +get("position_uncertainty"); // includes any datum shift to WGS 84
  const onGrid = 2.45 * get("position_sigma");
  const shifted = stated > onGrid + 0.01;
  const detector = `${get("detected_label")}, score ${two(get("score"))}, ${get("points")} soundings`;
  return [
    ["x, y", joined(place(""), within(shifted ? onGrid : stated))],
    ["WGS 84", degrees("") && joined(degrees(""), shifted && within(stated))],
    ["From the mark", get("mark_range") && `${get("mark_range")} m at ${get("mark_bearing_deg")}°`],
    ["Least depth", get("least_depth") && `${depthOf(target.top)} m below ${get("depth_datum")}`],
    ["Shoalest at", joined(place("top_"), degrees("top_"))],
    ["Top, bed", target.top !== null && `z = ${topOf(target.top)} m, ${two(get("z_bed"))} m`],
    ["Depth", target.top === null ? "not known: no soundings here" : depthSource(target)],
    ["Doubtful", doubtText(target)],
    [
      "Size",
      sizeText(target) && `${sizeText(target)} m, long axis ${Math.round(get("heading_deg"))}°`,
    ],
    ["Detector", get("detected_label") ? detector : "did not report it in this survey"],
    ["No name", remark(target)],
    ["Boulder field", get("boulder_field")],
    ["Note", get("note")],
    ...ownCells(target),
  ].filter(([, text]) => text);
}

/** Fill in an article's heading and its list of facts. */
export function writeFacts(article, target) {
  const label = cell(target, "label");
  const words = ["review", "resurvey"].map((name) => cell(target, name)).filter(Boolean);
  const badges = words.map((word) => element("span", word, `badge ${word}`));
  article.querySelector("h3").replaceChildren(nameOf(target), labelled(label, label), ...badges);
  const pairs = facts(target).flatMap(([name, text]) => [element("dt", name), element("dd", text)]);
  article.querySelector("dl").replaceChildren(...pairs);
}
