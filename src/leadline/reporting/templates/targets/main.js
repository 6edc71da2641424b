// Each of these parts attaches itself to the page, and redraws when the selection is refreshed.

import "summary.js";
import "table.js";
import "detail.js";
import "keys.js";
import "sheets.js";
import "leftovers.js";
import { data } from "page.js";
import { createPlan } from "plan.js";
import { refresh } from "selection.js";

document.querySelectorAll(".map").forEach((figure, index) => createPlan(figure, data.areas[index]));
refresh();
document.body.dataset.ready = "true";
