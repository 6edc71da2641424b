// The soundings round one target, each with a kind and a colour.

import { covers } from "footprint.js";
import { someCellsNear } from "ground.js";
import { cell, isRedrawn } from "list.js";
import { bytesOf } from "page.js";

export const [BED, OWN, OTHER, NOISE, DOUBTFUL] = [0, 1, 2, 3, 4];
const SURROUNDINGS = 0.5; // metres
// For each kind, from low to high.
const RAMPS = [
  ["3b6e96", "b0d2d6"],
  ["7a1836", "e25822", "ffcd42"],
  ["545068", "a8a3be"],
  ["bec4ca", "bec4ca"],
].map((ramp) => ramp.map((colour) => colour.match(/../g).map((hex) => parseInt(hex, 16))));

function blend(ramp, share) {
  const at = Math.min(Math.max(share, 0), 0.999) * (ramp.length - 1);
  const [low, high] = ramp.slice(Math.floor(at));
  return `rgb(${low.map((value, i) => Math.round(value + (high[i] - value) * (at % 1)))})`;
}

/** Each sounding of a patch is a word: its kind, then ten bits an axis across a cube. */
function unpack({ middle, reach, points }) {
  const words = new DataView(bytesOf(points).buffer);
  return Array.from({ length: words.byteLength / 4 }, (_, i) => {
    const word = words.getUint32(4 * i, true);
    const [x, y, z] = [20, 10, 0].map(
      (shift, axis) => middle[axis] + (((word >>> shift) & 1023) / 511.5 - 1) * reach,
    );
    return { x, y, z, kind: word >>> 30 };
  });
}

/** Half the side of the square that shows a target. */
export const reachOf = (target) =>
  Math.max(target.patch?.reach ?? 0, Math.hypot(target.length, target.width) / 2 + SURROUNDINGS);

/** Its patch, and the plan's coarser cells for whatever ground the patch does not hold. */
function gather(target) {
  const patch = target.patch?.points ? target.patch : null;
  if (patch && !isRedrawn(target)) return unpack(patch);
  const isInPatch = (at) =>
    patch && [0, 1].every((i) => Math.abs(at[i] - patch.middle[i]) < patch.reach);
  const cells = someCellsNear(target.x, target.y, reachOf(target)).filter((at) => !isInPatch(at));
  return [...(patch ? unpack(patch) : []), ...cells.map(([x, y, z]) => ({ x, y, z, kind: BED }))];
}

export function soundingsOf(target) {
  const height = Math.max((target.measuredTop?.[2] ?? target.top) - target.bed, 0.1);
  const hasNoneOfItsOwn =
    !target.patch?.points || !(cell(target, "detected_label") || cell(target, "resurvey"));
  return gather(target).map((point) => {
    const isOwn = hasNoneOfItsOwn && point.kind !== NOISE && covers(target, point.x, point.y);
    const [kind, rise] = [isOwn ? OWN : point.kind, point.z - target.bed];
    const share = kind === BED ? 0.5 + rise / Math.max(0.5, reachOf(target) / 5) : rise / height;
    return { ...point, kind, colour: blend(RAMPS[kind], share) };
  });
}

/** Its doubtful soundings. Those up to `limit` are accepted, or about to be. */
export const doubtfulOf = (target, limit) =>
  target.doubtful.map(([x, y, z]) => ({
    x,
    y,
    z,
    kind: DOUBTFUL,
    colour: z <= limit ? "#c400c4" : "#8d98a2",
  }));
