// The table, the review and the printable sheets.

const SHEETS_AT_ONCE = 100;
const byId = (id) => document.getElementById(id);
const state = { shown: [], selected: null, unsaved: recall() };

function element(tag, words, className = "") {
  return Object.assign(document.createElement(tag), { textContent: words, className });
}

function labelled(words, label) {
  const span = element("span", words, "dot");
  span.style.setProperty("--label", labelColour(label));
  return span;
}

function countLabels(some) {
  const counts = new Map();
  for (const target of some)
    counts.set(cell(target, "label"), (counts.get(cell(target, "label")) ?? 0) + 1);
  const rank = (label) => ["unknown", "boulder"].indexOf(label);
  return [...counts].sort((a, b) => rank(a[0]) - rank(b[0]) || b[1] - a[1]);
}

function writeTally() {
  const standing = targets.filter((target) => stands(target) && !foldedInto(target));
  const rocks = targets.filter(foldedInto).length;
  byId("total").textContent =
    `${standing.length.toLocaleString("en")} target${standing.length === 1 ? "" : "s"}`;
  const others = ["new", "not seen", "removed", "rejected"]
    .map((word) => [
      targets.filter((target) => ["review", "resurvey"].some((name) => cell(target, name) === word))
        .length,
      word,
    ])
    .concat([[rocks, "more in boulder fields"]])
    .filter(([count]) => count);
  byId("tally").replaceChildren(
    ...countLabels(standing).map(([label, count]) => labelled(`${count} ${label}`, label)),
    element("div", others.map(([count, word]) => `${count} ${word}`).join(", ")),
  );
}

function writeFacts(article, target) {
  const badges = ["review", "resurvey"].map((name) => cell(target, name)).filter(Boolean);
  article
    .querySelector("h3")
    .replaceChildren(
      cell(target, "id"),
      labelled(cell(target, "label"), cell(target, "label")),
      ...badges.map((word) => element("span", word, `badge ${word}`)),
    );
  const pairs = facts(target).flatMap(([name, words]) => [
    element("dt", name),
    element("dd", words),
  ]);
  article.querySelector("dl").replaceChildren(...pairs);
}

/** The sheets of the chosen range. Each is drawn when it nears the screen, or for printing. */
function createSheets() {
  const range = byId("sheet-range");
  const drawers = new Map();
  const observer = new IntersectionObserver(
    (entries) => entries.forEach((entry) => entry.isIntersecting && drawers.get(entry.target)?.()),
    { rootMargin: "600px" },
  );

  function sheetFor(target) {
    if (!target.sheet) {
      target.sheet = byId("sheet").content.firstElementChild.cloneNode(true);
      const views = createViews(target.sheet);
      drawers.set(target.sheet, () => views.show(target));
      observer.observe(target.sheet);
    }
    writeFacts(target.sheet, target);
    return target.sheet;
  }

  function update() {
    const standing = state.shown.filter(stands);
    const ranges = Array.from({ length: Math.ceil(standing.length / SHEETS_AT_ONCE) }, (_, i) => {
      const last = Math.min((i + 1) * SHEETS_AT_ONCE, standing.length);
      return new Option(`Sheets ${i * SHEETS_AT_ONCE + 1} to ${last} of ${standing.length}`);
    });
    const chosen = Math.max(0, Math.min(range.selectedIndex, ranges.length - 1));
    range.replaceChildren(...ranges);
    range.selectedIndex = chosen;
    byId("sheets").replaceChildren(
      ...standing.slice(chosen * SHEETS_AT_ONCE, (chosen + 1) * SHEETS_AT_ONCE).map(sheetFor),
    );
  }

  range.addEventListener("change", update);
  byId("print").addEventListener("click", () => print());
  addEventListener("beforeprint", () =>
    [...byId("sheets").children].forEach((sheet) => drawers.get(sheet)()),
  );
  return update;
}

function passesFilters() {
  const words = byId("search").value.trim().toLowerCase();
  const chosen = ["label", "review", "resurvey"].map((name) => [name, byId(`by-${name}`).value]);
  const least = Number(byId("by-score").value);
  const field = byId("by-field").value;
  const isInScope = (target) =>
    field ? cell(target, "boulder_field") === field : words || !foldedInto(target);
  return (target) =>
    isInScope(target) &&
    chosen.every(([name, value]) => !value || cell(target, name) === value) &&
    Number(cell(target, "score")) >= least &&
    [...["id", "label", "note"].map((name) => cell(target, name)), remark(target)].some((text) =>
      text.toLowerCase().includes(words),
    );
}

function startReview(drawMaps) {
  const body = document.querySelector("#list tbody");
  const views = createViews(byId("detail"));
  const updateSheets = createSheets();
  const order = [...targets];
  [...body.rows].forEach((row, index) => (targets[index].row = row));

  function writeRow(target) {
    const why = element("small", remark(target).replace(" to name", ""), "faint");
    target.row.querySelector(".label").replaceChildren(cell(target, "label"), why);
    target.row.querySelector(".review").textContent = cell(target, "review");
    target.row.style.setProperty("--label", labelColour(cell(target, "label")));
    target.row.className = cell(target, "review") + (stands(target) ? "" : " gone");
  }

  function select(target) {
    state.selected?.row.removeAttribute("aria-selected");
    state.selected = target;
    byId("detail").style.visibility = target ? "" : "hidden";
    drawMaps();
    if (!target) return;
    target.row.setAttribute("aria-selected", "true");
    const [list, top] = [byId("list"), target.row.offsetTop];
    list.scrollTop = Math.max(Math.min(list.scrollTop, top - 70), top + 70 - list.clientHeight);
    writeFacts(byId("detail"), target);
    views.show(target);
    for (const name of ["label", "note"]) byId(name).value = cell(target, name);
    for (const button of document.querySelectorAll("[data-review]")) {
      const review = button.dataset.review;
      button.setAttribute(
        "aria-pressed",
        review !== "unreviewed" && review === cell(target, "review"),
      );
    }
  }

  /** Apply the filters, and select the first of `wanted` that passes them. */
  function refresh(...wanted) {
    const chosen = byId("by-label").value;
    const labels = new Set(
      [...countLabels(targets).map(([label]) => label), chosen].filter(Boolean),
    );
    byId("by-label").replaceChildren(
      new Option("Any label", ""),
      ...[...labels].map((label) => new Option(label, label)),
    );
    byId("by-label").value = chosen;
    const passes = passesFilters();
    state.shown = order.filter(passes);
    for (const target of targets) target.row.toggleAttribute("hidden", !passes(target));
    const done = targets.filter((target) => cell(target, "review") !== "unreviewed").length;
    const due = targets.filter((target) => !foldedInto(target)).length;
    const shown =
      state.shown.length < targets.length
        ? `${state.shown.length} of ${targets.length} shown. `
        : "";
    byId("filtered").textContent = shown;
    byId("progress").textContent =
      `${shown}${done} of ${due} reviewed${state.unsaved ? ", not saved" : ""}.`;
    writeTally();
    updateSheets();
    select([...wanted, state.selected, state.shown[0]].find((target) => target && passes(target)));
  }

  const neighbour = (step) => state.shown[state.shown.indexOf(state.selected) + step];

  function decide(changes, moveOn = false) {
    const target = state.selected;
    if (!target) return;
    for (const [name, value] of Object.entries(changes)) target.cells.set(name, value);
    state.unsaved = true;
    remember();
    writeRow(target);
    refresh(moveOn ? neighbour(1) : null, target, neighbour(1), neighbour(-1));
  }

  function review(status) {
    if (status !== "unreviewed") decide({ review: status }, true);
    else if (state.selected)
      decide({
        review: status,
        label: cell(state.selected, "detected_label") || listed(state.selected, "label"),
      });
  }

  const relabel = (label) =>
    decide({ label: label.trim().toLowerCase() || "unknown", review: "accepted" });

  function sortBy(button) {
    const [name, heading] = [button.dataset.sort, button.parentElement];
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    document.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const compare = heading.classList.contains("text")
      ? new Intl.Collator("en", { numeric: true }).compare
      : (a, b) => a - b;
    order.sort((a, b) => sign * compare(cell(a, name), cell(b, name)));
    body.replaceChildren(...order.map((target) => target.row));
    refresh();
  }

  function save() {
    const href = URL.createObjectURL(new Blob([toCsv()], { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: "targets.csv" }).click();
    state.unsaved = false;
    byId("saved").hidden = false;
    refresh();
  }

  const step = (by) => () => select(neighbour(by) ?? state.selected);
  const keys = {
    j: step(1),
    k: step(-1),
    a: () => review("accepted"),
    r: () => review("rejected"),
    u: () => review("unreviewed"),
    l: () => byId("label").select(),
    n: () => byId("note").select(),
    s: save,
    arrowleft: () => views.turn(-20, 0),
    arrowright: () => views.turn(20, 0),
    ...Object.fromEntries(data.labels.map((label, i) => [i + 1, () => relabel(label)])),
  };
  const listKeys = { arrowdown: step(1), arrowup: step(-1) };

  document.addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase();
    if (event.target.matches("input:not([type=checkbox])")) {
      if (key === "enter" || key === "escape") byId("list").focus({ preventScroll: true });
      return;
    }
    const action = keys[key] ?? (byId("workspace").contains(event.target) && listKeys[key]);
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (key !== "s") byId("workspace").scrollIntoView({ block: "nearest" }); // Nothing is decided unseen.
    action();
  });
  body.addEventListener("click", (event) =>
    select(targets.find((target) => target.row.contains(event.target))),
  );
  byId("filters").addEventListener("input", () => refresh());
  byId("label").addEventListener("change", (event) => relabel(event.target.value));
  byId("note").addEventListener("change", (event) => decide({ note: event.target.value.trim() }));
  byId("save").addEventListener("click", save);
  for (const button of document.querySelectorAll("[data-review]"))
    button.addEventListener("click", () => review(button.dataset.review));
  for (const button of document.querySelectorAll("[data-sort]"))
    button.addEventListener("click", () => sortBy(button));
  for (const button of document.querySelectorAll("[data-field]"))
    button.addEventListener("click", () => {
      byId("by-field").value = button.dataset.field;
      refresh();
      byId("filters").scrollIntoView({ behavior: "smooth" });
    });
  addEventListener("beforeunload", (event) => state.unsaved && event.preventDefault());

  targets.forEach(writeRow);
  refresh();
  return select;
}

const maps = [...document.querySelectorAll(".map")].map((figure, index) =>
  createMap(figure, data.areas[index], state, (target) => {
    selectTarget(target);
    byId("workspace").scrollIntoView({ block: "nearest", behavior: "smooth" });
  }),
);
const drawMaps = () => maps.forEach((draw) => draw());
const selectTarget = targets.length ? startReview(drawMaps) : null;
writeTally();
document.body.dataset.ready = "true";
