// A target's rectangle in plan: x, y, length and width in metres, and heading in radians.

/** The place that lies along the long axis, and to the right of it, from the centre. */
export function placeOn({ x, y, heading }, along, across) {
  const [east, north] = [Math.sin(heading), Math.cos(heading)];
  return [x + along * east + across * north, y + along * north - across * east];
}

/** How far a place lies along the long axis, and to the right of it. */
export function offsetIn({ x, y, heading }, east, north) {
  const [sin, cos] = [Math.sin(heading), Math.cos(heading)];
  return [(east - x) * sin + (north - y) * cos, (east - x) * cos - (north - y) * sin];
}

export function covers(box, east, north, margin = 0) {
  const [along, across] = offsetIn(box, east, north).map(Math.abs);
  return along <= box.length / 2 + margin && across <= box.width / 2 + margin;
}

/** The corners, with the first again at the end. */
export const outline = (box) =>
  [1, 3, 5, 7, 9].map((eighth) => {
    const [along, across] = [Math.cos, Math.sin].map((f) => Math.sign(f((eighth * Math.PI) / 4)));
    return placeOn(box, (along * box.length) / 2, (across * box.width) / 2);
  });

/** Degrees clockwise from +y. */
export const bearing = ([x, y], [east, north]) =>
  ((Math.atan2(east - x, north - y) * 180) / Math.PI + 360) % 360;

export const distance = ([x, y], [east, north]) => Math.hypot(east - x, north - y);
