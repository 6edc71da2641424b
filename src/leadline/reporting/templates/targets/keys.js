// Reviewing from the keyboard.

import * as decide from "decisions.js";
import { views } from "detail.js";
import { byId, data } from "page.js";
import { save } from "saving.js";
import { neighbour, select } from "selection.js";

const step = (by) => () => select(neighbour(by));
// These repeat while a key is held. Decisions do not.
const LOOKING = {
  j: step(1),
  k: step(-1),
  arrowleft: () => views.turn(-20, 0),
  arrowright: () => views.turn(20, 0),
};
const IN_THE_TABLE = { arrowdown: step(1), arrowup: step(-1) };
const DECIDING = {
  a: () => decide.review("accepted"),
  r: () => decide.review("rejected"),
  u: decide.takeBack,
  z: decide.stepBack,
  y: decide.stepForward,
  l: () => byId("label").select(),
  n: () => byId("note").select(),
  s: save,
  ...Object.fromEntries(data.labels.map((label, i) => [(i + 1) % 10, () => decide.relabel(label)])),
};

function actionFor(event, key) {
  const isCommand = event.ctrlKey || event.metaKey;
  if (isCommand && key === "z" && event.shiftKey) return DECIDING.y;
  if (event.altKey || (isCommand && key !== "z" && key !== "y")) return null;
  const looking = LOOKING[key] ?? (byId("workspace").contains(event.target) && IN_THE_TABLE[key]);
  return looking || (!event.repeat && DECIDING[key]);
}

document.addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  if (event.target.matches("select, input:not([type=checkbox])")) {
    const isDone = (key === "enter" || key === "escape") && !event.isComposing;
    if (isDone) byId("list").focus({ preventScroll: true });
    return;
  }
  const action = actionFor(event, key);
  if (!action) return;
  event.preventDefault();
  if (action !== save) byId("workspace").scrollIntoView({ block: "nearest" }); // Nothing is decided unseen.
  action();
});
byId("save").addEventListener("click", save);
