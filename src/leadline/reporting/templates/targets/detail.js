// The panel that shows the selected target, with its buttons and fields.

import * as decide from "decisions.js";
import { history } from "edits.js";
import { cell, isDoubtShown, isInDoubt } from "list.js";
import { byId, onClick } from "page.js";
import { refreshed, state } from "selection.js";
import { createViews } from "views.js";
import { levelText, writeFacts } from "wording.js";

const [panel, limit] = [byId("detail"), byId("limit")];
export const views = createViews((name) => panel.querySelector(`[data-view=${name}]`));
let shown = {}; // the target in the panel, and its cells then

/** The slider runs from the deepest doubtful sounding up to the shoalest. */
const chosenTop = () => state.selected.doubtful[limit.max - limit.value];

function draw() {
  const top = chosenTop();
  byId("limit-text").textContent = top ? levelText(top[2]) : "";
  views.show(state.selected, byId("show-doubtful").checked ? top?.[2] : null);
}

function writeDoubt(target) {
  const decision = cell(target, "doubtful_review");
  byId("doubt").hidden = !target.doubtful.length;
  byId("doubt").classList.toggle("warning", isInDoubt(target));
  byId("show-doubtful").checked = isDoubtShown(target);
  byId("accept-soundings").ariaPressed = decision === "accepted";
  byId("reject-soundings").ariaPressed = decision === "rejected";
  limit.max = Math.max(0, target.doubtful.length - 1);
  const accepted = target.doubtful.filter(([, , z]) => z <= target.top + 0.001).length;
  limit.value = accepted ? accepted - 1 : limit.max;
}

function writeHistory() {
  const [last, next] = [history.done.at(-1), history.undone.at(-1)];
  byId("undo").disabled = !last;
  byId("redo").disabled = !next;
  byId("last-step").textContent = next
    ? `Undone: ${next.what}.`
    : last
      ? `Last: ${last.what}.`
      : "";
}

function show() {
  const target = state.selected;
  writeHistory();
  panel.style.visibility = target ? "" : "hidden";
  if (!target || target.cells === shown.cells) return;
  shown = { target, cells: target.cells };
  writeFacts(panel, target);
  for (const input of [byId("label"), byId("note")]) {
    if (input !== document.activeElement) input.value = cell(target, input.id);
  }
  for (const button of panel.querySelectorAll("[data-review]")) {
    button.ariaPressed = button.dataset.review === cell(target, "review");
  }
  writeDoubt(target);
  draw();
}

/** What is typed counts when the field is left, unless it is left with Escape. */
function onTyped(input, commit) {
  const reset = () => (input.value = cell(shown.target, input.id));
  input.addEventListener("keydown", (event) => event.key === "Escape" && reset());
  input.addEventListener("change", () => {
    if (input.value !== cell(shown.target, input.id)) commit(input.value, shown.target);
    reset();
  });
}

onTyped(byId("label"), decide.relabel);
onTyped(byId("note"), decide.annotate);
for (const button of panel.querySelectorAll("[data-review]")) {
  onClick(button, () => decide.review(button.dataset.review));
}
onClick(byId("unreview"), decide.unreview);
onClick(byId("accept-soundings"), () => decide.acceptSoundings(chosenTop()));
onClick(byId("reject-soundings"), decide.rejectSoundings);
byId("undo").addEventListener("click", decide.stepBack);
byId("redo").addEventListener("click", decide.stepForward);
limit.addEventListener("input", () => (byId("show-doubtful").checked = true));
byId("doubt").addEventListener("input", draw);
refreshed.listen(show);
