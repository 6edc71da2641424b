// IDs on a plan. Each is tied to its own ring by a leader, and keeps clear of all the others.

import { boldLine, text } from "canvas.js";
import { nameOf } from "list.js";

const HEIGHT = 13; // pixels
const LEADERS = [7, 18, 32];
const CLEARANCE = 4;
const BEARINGS = [45, 315, 135, 225, 90, 270, 0, 180].map((degrees) => (degrees * Math.PI) / 180);

const overlap = (a, b) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
const boxRound = (x, y, across, up) => ({
  left: x - across,
  right: x + across,
  top: y - up,
  bottom: y + up,
});

/** How far a ring's edge is from its middle, on a bearing. */
function radius(ring, bearing) {
  const turn = bearing - ring.target.heading;
  const toSide = Math.min(
    ring.along / Math.abs(Math.cos(turn)),
    ring.across / Math.abs(Math.sin(turn)),
  );
  return Math.min(toSide, Math.max(ring.along, ring.across));
}

/** The places that a name may take, nearest first. */
function* candidates(ring, width) {
  for (const length of LEADERS) {
    for (const bearing of BEARINGS) {
      const [right, down] = [Math.sin(bearing), -Math.cos(bearing)];
      const out = (far) => [ring.x + far * right, ring.y + far * down];
      const leader = [out(radius(ring, bearing)), out(radius(ring, bearing) + length)];
      const x = leader[1][0] + (Math.round(right) * width) / 2;
      const y = leader[1][1] + (Math.round(down) * HEIGHT) / 2;
      yield { leader, x, y, box: boxRound(x, y, width / 2, HEIGHT / 2) };
    }
  }
}

/** A name with no room is left out, but for the first: zooming in brings it back. */
export function drawNames(pen, view, rings) {
  const isInView = (box) =>
    box.left > 0 && box.top > 0 && box.right < view.width && box.bottom < view.height;
  const small = rings.filter((ring) => ring.along < 3 * HEIGHT);
  const taken = small.map((ring) => ({
    ring,
    ...boxRound(ring.x, ring.y, ring.along + CLEARANCE, ring.along + CLEARANCE),
  }));
  for (const ring of rings) {
    const name = nameOf(ring.target);
    const places = [...candidates(ring, pen.measureText(name).width + 2)].filter(({ box }) =>
      isInView(box),
    );
    const isFree = ({ box }) => taken.every((other) => other.ring === ring || !overlap(box, other));
    const place = places.find(isFree) ?? (ring === rings[0] && places[0]);
    if (!place) continue;
    taken.push(place.box);
    boldLine(pen, place.leader, ring.colour, 1.2);
    text(pen, name, place.x, place.y + 4, "center");
  }
}
