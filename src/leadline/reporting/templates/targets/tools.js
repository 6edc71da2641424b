// What a press on the plan does, by tool. Places are metres; `reach` is a fingertip's size in them.

import { boldLine, disc, HALO, INK, text } from "canvas.js";
import { add, edit } from "edits.js";
import { bearing, covers, distance, offsetIn, outline, placeOn } from "footprint.js";
import { coordinate } from "list.js";
import { byId } from "page.js";
import { select, state } from "selection.js";

const SMALLEST = 0.05; // metres
const radians = (degrees) => (degrees * Math.PI) / 180;

/** The target under a place. A tire on a wreck comes before the wreck. */
function targetAt(place, reach) {
  const miss = (target) => distance([target.x, target.y], place) + target.length / 2;
  return state.shown
    .filter((target) => covers(target, ...place, reach))
    .sort((a, b) => miss(a) - miss(b))[0];
}

function cellsOf({ x, y, length, width, heading }) {
  const turned = width > length ? heading + Math.PI / 2 : heading; // The length is the longer side.
  return {
    x: coordinate(x),
    y: coordinate(y),
    length: Math.max(length, width).toFixed(3),
    width: Math.min(length, width).toFixed(3),
    heading_deg: (((turned * 180) / Math.PI) % 180).toFixed(1),
  };
}

/** A rectangle whose long axis joins two places. */
function between(from, to, width) {
  const [x, y] = from.map((at, i) => (at + to[i]) / 2);
  return {
    x,
    y,
    width,
    length: Math.max(SMALLEST, distance(from, to)),
    heading: radians(bearing(from, to)),
  };
}

/** Where to pull a target, and the rectangle that pulling there to a place gives. */
function handles(target, reach) {
  const out = (size) => Math.max(size / 2, 2 * reach); // A small target's handles stand clear of it.
  return [1, -1].flatMap((side) => [
    {
      at: placeOn(target, side * out(target.length), 0),
      pull: (to) => {
        const end = placeOn(
          { x: to[0], y: to[1], heading: target.heading },
          side * (target.length / 2 - out(target.length)),
          0,
        );
        return between(placeOn(target, (-side * target.length) / 2, 0), end, target.width);
      },
    },
    {
      at: placeOn(target, 0, side * out(target.width)),
      pull: (to) => {
        const growth = Math.max(
          SMALLEST - target.width,
          side * offsetIn(target, ...to)[1] - out(target.width),
        );
        const [x, y] = placeOn(target, 0, (side * growth) / 2);
        return { ...target, x, y, width: target.width + growth };
      },
    },
  ]);
}

/** `redraw` shows a sketch as it changes, and `use` takes up another tool. */
export function createTools(redraw, use) {
  let [sketch, ruler] = [null, []];
  const show = (box) => redraw((sketch = box));

  /** A drag that shapes a rectangle, which counts only when it is dropped. */
  const shaping = (shape, commit) => ({
    move: (to) => show(shape(to)),
    cancel: () => show(null),
    drop: (to) => {
      show(null);
      commit(cellsOf(shape(to)));
    },
  });

  function choose(place, reach) {
    const target = targetAt(place, reach);
    if (target) select(target);
    return target;
  }

  function create(cells) {
    select(add(cells));
    use("edit");
  }

  const presses = {
    select: (place, reach) => ({
      tap: () =>
        choose(place, reach) &&
        byId("workspace").scrollIntoView({ block: "nearest", behavior: "smooth" }),
    }),
    ruler: (place) => ({
      tap: () => redraw((ruler = ruler.length === 1 ? [ruler[0], place] : [place])),
      move: (to) => redraw((ruler = [place, to])),
    }),
    add: (place) => ({
      ...shaping((to) => between(place, to, Math.min(1, distance(place, to))), create),
      tap: () => create(cellsOf({ x: place[0], y: place[1], length: 1, width: 1, heading: 0 })),
    }),
    edit: (place, reach) => {
      const chosen = state.selected;
      const handle = chosen && handles(chosen, reach).find(({ at }) => distance(at, place) < reach);
      if (handle) return shaping(handle.pull, (cells) => edit(chosen, cells, "resized"));
      const target = choose(place, reach);
      if (!target) return {};
      const moved = (to) => ({
        ...target,
        x: target.x + to[0] - place[0],
        y: target.y + to[1] - place[1],
      });
      return shaping(moved, ({ x, y }) => edit(target, { x, y }, "moved"));
    },
  };

  const measurement = () =>
    ruler.length === 2
      ? `${distance(...ruler).toFixed(2)} m at ${bearing(...ruler).toFixed(0)}°`
      : "";

  function draw(pen, view, tool, reach) {
    const knob = (place) =>
      [
        [6, HALO],
        [4, INK],
      ].forEach((style) => disc(pen, ...view.at(...place), ...style));
    if (sketch)
      boldLine(
        pen,
        outline(sketch).map((at) => view.at(...at)),
      );
    else if (tool === "edit" && state.selected)
      handles(state.selected, reach).forEach(({ at }) => knob(at));
    if (tool !== "ruler") return;
    const ends = ruler.map((at) => view.at(...at));
    boldLine(pen, ends);
    ruler.forEach(knob);
    if (ends[1]) text(pen, measurement(), ends[1][0], ends[1][1] - 12, "center");
  }

  return { presses, draw, measurement };
}
