// What Python put in the page, and small helpers for the document.

export const byId = (id) => document.getElementById(id);
export const data = JSON.parse(byId("data").textContent);

export function element(tag, words = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: words, className });
}

/** Such as "1,200 targets". */
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

/** Act on a click, but not on the second of a double click, which would hit the next target. */
export function onClick(button, action) {
  button.addEventListener("click", (event) => event.detail < 2 && action());
}

/** A list of listeners: `listen` adds one, and `send` calls them all. */
export function signal() {
  const listeners = [];
  return {
    listen: (listener) => listeners.push(listener),
    send: (...values) => listeners.forEach((listener) => listener(...values)),
  };
}
