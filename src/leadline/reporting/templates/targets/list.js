// The list. A target has the cells that were `listed`, the `edits` made here, and the two together.

import { covers } from "footprint.js";
import { cellAt, cellsNear, degreesAt } from "ground.js";
import { data } from "page.js";

export const FOOTPRINT = ["x", "y", "length", "width", "heading_deg"];
const UNSTATED_SIZE = 1; // metres
const ADDED = { ...data.shared, label: "unknown", review: "unreviewed", score: "1.000" };
const OWN_COLUMNS = data.header.slice(data.header.indexOf("format") + 1);

const all = new Map();

function create(key, listed, evidence) {
  const target = { key, listed, edits: {}, saves: {}, doubtful: [], ...evidence };
  all.set(key, target);
  recompute(target);
  return target;
}

export const cell = (target, name) => target.cells.get(name) ?? "";
export const listed = (target, name) => target.listed.get(name) ?? "";
export const ownCells = (target) => OWN_COLUMNS.map((name) => [name, cell(target, name)]);
export const isAdded = (target) => !target.listed.has("id");
export const isRedrawn = (target) => FOOTPRINT.some((name) => name in target.edits);
export const nameOf = (target) => cell(target, "id") || "added";

/** Every target, and those that were added here and then undone. */
export const records = () => [...all.values()];
export const exists = (target) => cell(target, "x") !== "";
export const targets = () => records().filter(exists);

export const ADDED_KEY = "added ";

/** The target with a key. One that was added here, or in another tab, is made when first asked. */
export function targetFor(key) {
  if (all.has(key) || !key.startsWith(ADDED_KEY)) return all.get(key);
  return create(key, new Map(Object.entries(ADDED)));
}

export const stands = (target) =>
  cell(target, "review") !== "rejected" && cell(target, "resurvey") !== "removed";
export const remark = (target) =>
  cell(target, "label") === "unknown" ? cell(target, "detector_remark") : "";

/** A wreck's mast may return one echo, but one or two over a tire are strays. */
export function isInDoubt(target) {
  const fewest = ["obstruction", "unknown"].includes(cell(target, "label")) ? 1 : 3;
  return target.doubtful.length >= fewest && !cell(target, "doubtful_review");
}

/** Whether its pictures should reach up to its doubtful soundings, however small that makes it. */
export const isDoubtShown = (target) =>
  isInDoubt(target) || cell(target, "doubtful_review") === "accepted";

/** The name of the field that stands for a rock, until a person singles it out. */
export function foldedInto(target) {
  const field = cell(target, "boulder_field");
  if (!field || cell(target, "review") !== "unreviewed") return "";
  const marks = ["note", "doubtful_review", ...OWN_COLUMNS];
  return marks.some((name) => cell(target, name)) ? "" : field;
}

/** The cell for a position in metres. */
export const coordinate = (metres) =>
  metres === null ? "" : (metres / data.metresPerUnit).toFixed(3);

/** The cells that put a target's top at [x, y, z]. */
export const topCells = ([x, y, z] = [null, null, null]) => ({
  z_top: z?.toFixed(3) ?? "",
  top_x: coordinate(x),
  top_y: coordinate(y),
});

/** Bring a target's cells and numbers up to date with its edits. */
export function recompute(target) {
  const cells = (target.cells = new Map([...target.listed, ...Object.entries(target.edits)]));
  const number = (name) => Number(cells.get(name) ?? 0);
  const metres = (name) => number(name) * data.metresPerUnit;
  const length = number("length") || number("width") || UNSTATED_SIZE;
  const width = number("width") || Math.min(length, UNSTATED_SIZE);
  const heading = (number("heading_deg") * Math.PI) / 180;
  Object.assign(target, { x: metres("x"), y: metres("y"), length, width, heading });

  target.isEstimated = isRedrawn(target) && hasOnlyItsPlace(target);
  if (target.isEstimated) setCells(cells, estimateDepths(target));
  if (isRedrawn(target))
    setCells(cells, { ...degrees("", target.x, target.y), mark_range: "", mark_bearing_deg: "" });
  target.top = cells.get("z_top") ? number("z_top") : null;
  target.bed = number("z_bed");
  target.topAt = cells.get("top_x") ? [metres("top_x"), metres("top_y")] : null;
  if (target.isEstimated || "z_top" in target.edits) {
    const depth = target.top === null ? 0 : data.waterLevel - target.top;
    cells.set("least_depth", depth > 0 ? depth.toFixed(3) : "");
    setCells(cells, degrees("top_", ...(target.topAt ?? [])));
  }
}

function setCells(cells, values) {
  for (const [name, value] of Object.entries(values)) cells.set(name, value);
}

/** Whether its depth is just that of the soundings where a person put it. */
function hasOnlyItsPlace(target) {
  const isTyped = new URLSearchParams(listed(target, "as_issued")).has("z_top");
  return !listed(target, "run") && !isTyped && !("z_top" in target.edits);
}

function estimateDepths(target) {
  const near = cellsNear(target.x, target.y, Math.hypot(target.length, target.width) / 2 + 1);
  const on = near.filter(([x, y]) => covers(target, x, y)).sort((a, b) => b[2] - a[2]);
  const top = on[0] ?? cellAt(target.x, target.y);
  if (!top) return { ...topCells(), z_bed: "", height: "", points: "0" };
  const levels = [top, ...near].map(([, , z]) => z).sort((a, b) => a - b);
  const bed = Math.min(top[2], levels[Math.floor(levels.length / 2)]);
  return { ...topCells(top), z_bed: bed.toFixed(3), height: (top[2] - bed).toFixed(3) };
}

function degrees(prefix, x, y) {
  if (!data.shared.crs) return {};
  const [longitude = "", latitude = ""] =
    (x !== undefined && degreesAt(x, y)?.map((at) => at.toFixed(8))) || [];
  return { [`${prefix}longitude`]: longitude, [`${prefix}latitude`]: latitude };
}

data.lines.forEach((line, index) => {
  const cells = new Map(data.header.map((name, column) => [name, line[column]]));
  const key = JSON.stringify(["id", "x", "y"].map((name) => cells.get(name)));
  create(key, cells, data.evidence[index]);
});
