// The list: its rows, the decisions made on this page, and saving them as CSV.

const data = JSON.parse(document.getElementById("data").textContent);
const DECIDED = ["label", "review", "note"];
const LABEL_COLOURS = [
  "#d7263d",
  "#8e3bc4",
  "#1565d8",
  "#0b8f5a",
  "#8a6a4a",
  "#d6409f",
  "#e07b00",
  "#37424c",
];

const formula = new RegExp(data.formula);
const guard = (cell) => (formula.test(cell) ? "'" + cell : cell);
const unguard = (cell) => cell;
const headings = data.header.map(unguard);

const targets = data.lines.map((line, index) => {
  const cells = new Map(headings.map((name, column) => [name, unguard(line[column])]));
  const number = (name) => Number(cells.get(name));
  return {
    index,
    cells,
    ...data.patches[index],
    x: number("x") * data.metresPerUnit,
    y: number("y") * data.metresPerUnit,
    top: number("z_top"),
    bed: number("z_bed"),
    length: number("length"),
    width: number("width"),
    heading: (number("heading_deg") * Math.PI) / 180,
  };
});

const cell = (target, name) => target.cells.get(name) ?? "";
const listed = (target, name) => unguard(data.lines[target.index][headings.indexOf(name)]);
const stands = (target) =>
  cell(target, "review") !== "rejected" && cell(target, "resurvey") !== "removed";
const remark = (target) =>
  cell(target, "label") === "unknown" ? cell(target, "detector_remark") : "";
/** The name of the field that stands for a rock, until a person singles it out. */
const foldedInto = (target) =>
  data.folded[target.index] && cell(target, "review") === "unreviewed" && !cell(target, "note")
    ? cell(target, "boulder_field")
    : "";
const labelColour = (label) => LABEL_COLOURS[data.labels.indexOf(label)] ?? "#00838f";

function toCsv() {
  const quote = (text) => (/[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  const lines = [headings, ...targets.map((target) => [...target.cells.values()])];
  return lines.map((line) => line.map(guard).map(quote).join(",") + "\n").join("");
}

// The browser keeps decisions across a reload, where it allows storage at all.
function remember() {
  const changed = targets.filter((target) =>
    DECIDED.some((name) => cell(target, name) !== listed(target, name)),
  );
  const decisions = changed.map((target) => [
    target.index,
    ...DECIDED.map((name) => cell(target, name)),
  ]);
  try {
    localStorage.setItem(data.key, JSON.stringify(decisions));
  } catch {
    // The warning on leaving the page still guards them.
  }
}

function recall() {
  try {
    const decisions = JSON.parse(localStorage.getItem(data.key)) ?? [];
    for (const [index, ...values] of decisions) {
      DECIDED.forEach((name, i) => targets[index].cells.set(name, values[i]));
    }
    return decisions.length > 0;
  } catch {
    return false;
  }
}

/** Pairs of a heading and its text, for a target's sheet. */
function facts(target) {
  const get = (name) => cell(target, name);
  const two = (name) => Number(get(name)).toFixed(2);
  const detected = get("detected_label");
  const added = headings.slice(headings.indexOf("format") + 1).map((name) => [name, get(name)]);
  return [
    [
      "x, y",
      `${get("x")}, ${get("y")} ${get("units")}, within ${two("position_uncertainty")} m (95%)`,
    ],
    [
      "Latitude, longitude",
      get("crs") && `${angle(get("latitude"), "NS")}, ${angle(get("longitude"), "EW")} (WGS 84)`,
    ],
    ["From the mark", get("mark_range") && `${get("mark_range")} m at ${get("mark_bearing_deg")}°`],
    ["Least depth", get("least_depth") && `${two("least_depth")} m below ${get("depth_datum")}`],
    ["Shoalest at", get("top_x") && `${get("top_x")}, ${get("top_y")} ${get("units")}`],
    ["Top, bed", `z = ${two("z_top")} m, ${two("z_bed")} m`],
    [
      "Size",
      `${two("length")} × ${two("width")} × ${two("height")} m, long axis ${Math.round(get("heading_deg"))}°`,
    ],
    [
      "Detector",
      detected
        ? `${detected}, score ${two("score")}, ${get("points")} soundings`
        : "did not report it in this survey",
    ],
    ["No name", remark(target)],
    ["Boulder field", get("boulder_field")],
    ["Note", get("note")],
    ...added,
  ].filter(([, text]) => text);
}

/** Degrees and decimal minutes, as a chart plotter shows them. */
function angle(degrees, sides) {
  const minutes = Math.round(Math.abs(degrees) * 60e5) / 1e5;
  return `${Math.floor(minutes / 60)}° ${(minutes % 60).toFixed(5).padStart(8, "0")}′ ${sides[+(degrees < 0)]}`;
}
