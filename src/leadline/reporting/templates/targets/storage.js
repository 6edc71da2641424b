// The browser's copy of each target's edits, which outlasts a reload and is shared between tabs.

import { data } from "page.js";

// A report that is written again at the same path is another edition, even with the same list.
const PLACE = `leadline\n${location.pathname}\n`;
const EDITION = `${PLACE}${data.checksum} ${Date.parse(document.lastModified)}\n`;

/** Some browsers allow no storage. The warning on leaving the page still guards the edits. */
function attempt(action, otherwise = null) {
  try {
    return action() ?? otherwise;
  } catch {
    return otherwise;
  }
}

const read = (name) => attempt(() => JSON.parse(localStorage.getItem(name)));
const names = () =>
  attempt(() => Object.keys(localStorage), []).filter((name) => name.startsWith(PLACE));
const keyIn = (name) => name.slice(name.lastIndexOf("\n") + 1);

export const storedKeys = () =>
  names()
    .filter((name) => name.startsWith(EDITION))
    .map(keyIn);
export const load = (key) => read(EDITION + key);
export const store = (key, record) =>
  attempt(() => localStorage.setItem(EDITION + key, JSON.stringify(record)));

/** What other editions of this report left, each with its key and a way to forget it. */
export const leftovers = () =>
  names()
    .filter((name) => !name.startsWith(EDITION))
    .map((name) => ({
      ...read(name),
      key: keyIn(name),
      forget: () => localStorage.removeItem(name),
    }));

export function onOtherTab(listener) {
  addEventListener("storage", (event) => event.key?.startsWith(PLACE) && listener());
}

/** The undo history belongs to one tab. */
export const loadHistory = () => attempt(() => JSON.parse(sessionStorage.getItem(EDITION)));
export const storeHistory = (history) =>
  attempt(() => sessionStorage.setItem(EDITION, JSON.stringify(history)));
