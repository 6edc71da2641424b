// Taps, drags and pinches on a canvas, from a mouse, a pen or fingers. Places are CSS pixels.

import { distance } from "footprint.js";

const TAP = 5; // pixels that a press may wander

export function placeOf(event, canvas) {
  const box = canvas.getBoundingClientRect();
  return [event.clientX - box.left - canvas.clientLeft, event.clientY - box.top - canvas.clientTop];
}

/**
 * `press(place)` returns what to do with that press: any of `move(to, from)`, `drop(to)`, `tap(at)`
 * and `cancel()`. A second finger cancels it, and calls `pinch(factor, to, from)` instead.
 */
export function onGestures(canvas, { press, pinch }) {
  const pointers = new Map();
  let gesture = null;

  function spread() {
    const [a, b] = pointers.values();
    return { middle: [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2], gap: Math.max(1, distance(a, b)) };
  }

  function cancel() {
    gesture?.cancel?.();
    gesture = null;
  }

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    const start = placeOf(event, canvas);
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, start);
    if (pointers.size === 1) gesture = { ...press(start), start, last: start };
    else cancel();
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    const [place, before] = [placeOf(event, canvas), pointers.size > 1 && spread()];
    pointers.set(event.pointerId, place);
    if (before) pinch?.(spread().gap / before.gap, spread().middle, before.middle);
    else if (gesture && (gesture.isDrag ||= distance(place, gesture.start) > TAP)) {
      gesture.move?.(place, gesture.last);
      gesture.last = place;
    }
  });
  canvas.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && gesture) {
      (gesture.isDrag ? gesture.drop : gesture.tap)?.(placeOf(event, canvas));
      gesture = null;
    }
  });
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId) && cancel());
}
