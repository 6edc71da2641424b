// The shoalest sounding in each cell of the plan, and latitudes, for any place that is pointed at.

import { distance } from "footprint.js";
import { bytesOf, data } from "page.js";

const NEAREST_CELLS = 2.5; // how far from a place a sounding still speaks for it
const CELLS_ACROSS = 120; // at most, in one picture

const grids = data.areas.flatMap((area) => area.panels.map((panel) => panel.readout));

async function unpack(grid, name) {
  const packed = new Blob([bytesOf(grid[name])]).stream();
  const unpacked = new Response(packed.pipeThrough(new DecompressionStream("deflate")));
  grid[name] = new Uint16Array(await unpacked.arrayBuffer());
}

await Promise.all(grids.flatMap((grid) => [unpack(grid, "steps"), unpack(grid, "cubes")]));

/** The rows or columns within `reach` of a place that lies `at` metres from the grid's edge. */
function span(grid, at, reach, count, stride) {
  const first = Math.max(0, Math.floor((at - reach) / grid.cell));
  const last = Math.min(count - 1, Math.floor((at + reach) / grid.cell));
  return Array.from({ length: (last - first) / stride + 1 }, (_, i) => first + i * stride);
}

function cellsIn(grid, x, y, reach, stride = 1) {
  const columns = span(grid, x - grid.west, reach, grid.columns, stride);
  return span(grid, y - grid.south, reach, grid.rows, stride).flatMap((row) =>
    columns
      .filter((column) => grid.steps[row * grid.columns + column])
      .map((column) => [
        grid.west + (column + 0.5) * grid.cell,
        grid.south + (row + 0.5) * grid.cell,
        grid.floor + grid.steps[row * grid.columns + column] * grid.step,
        grid.cubes[row * grid.columns + column] / 10,
      ]),
  );
}

/** [x, y, z, the side of the smallest cube sought] for each sounded cell in a square. */
export const cellsNear = (x, y, reach) => grids.flatMap((grid) => cellsIn(grid, x, y, reach));

/** As many of them as a picture needs. */
export const someCellsNear = (x, y, reach) =>
  grids.flatMap((grid) =>
    cellsIn(grid, x, y, reach, Math.ceil((2 * reach) / grid.cell / CELLS_ACROSS)),
  );

/** The nearest sounded cell, if there is one close by. */
export function cellAt(x, y) {
  const near = grids.flatMap((grid) => cellsIn(grid, x, y, NEAREST_CELLS * grid.cell));
  return near.sort((a, b) => distance(a, [x, y]) - distance(b, [x, y]))[0];
}

/** [longitude, latitude], if the survey has a CRS. */
export function degreesAt(x, y) {
  const away = (grid) => distance([grid.west, grid.south], [x, y]);
  const [grid] = grids.filter((each) => each.degrees).sort((a, b) => away(a) - away(b));
  if (!grid) return null;
  const [corner, east, north] = grid.degrees;
  return corner.map((at, i) => at + east[i] * (x - grid.west) + north[i] * (y - grid.south));
}
