// Unsaved decisions from an earlier report at this path. They are offered, never just applied.

import { changed, editAll } from "edits.js";
import { distance } from "footprint.js";
import { ADDED_KEY, nameOf, targetFor, targets } from "list.js";
import { byId, counted, data, onClick } from "page.js";
import { leftovers } from "storage.js";

const SAME_PLACE = 1; // metres

/** Today's target with a key's ID, if it is still about where it was. */
function successor({ key }) {
  if (key.startsWith(ADDED_KEY)) return targetFor(key);
  const [id, ...place] = JSON.parse(key);
  const was = place.map((at) => at * data.metresPerUnit);
  return targets().find((t) => nameOf(t) === id && distance([t.x, t.y], was) < SAME_PLACE);
}

/** An added target is of use only if it was never saved, and so is in no list. */
const isWanted = (left) =>
  left.unsaved?.length && !(left.key.startsWith(ADDED_KEY) && left.saves.x) && successor(left);

function offer() {
  const count = leftovers().filter(isWanted).length;
  byId("leftovers").hidden = !count;
  byId("leftovers").querySelector("b").textContent = counted(count, "target");
}

function settle(isRestored) {
  const wanted = isRestored ? leftovers().filter(isWanted) : [];
  const pairs = wanted.map((left) => [successor(left), Object.fromEntries(left.unsaved)]);
  editAll(pairs, "earlier decisions restored");
  leftovers().forEach((left) => left.forget());
  offer();
}

onClick(byId("restore"), () => settle(true));
onClick(byId("discard"), () => settle(false));
changed.listen(offer);
offer();
