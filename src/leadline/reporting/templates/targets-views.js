// One target's plan, section and 3D view, drawn from the soundings round it.

const [BED, OWN, OTHER, NOISE] = [0, 1, 2, 3];
const VIEW_SIZE = 300;
const RAMPS = [
  [
    [59, 110, 150],
    [176, 210, 214],
  ], // bed, from low to high
  [
    [122, 24, 54],
    [226, 88, 34],
    [255, 205, 66],
  ],
  [
    [84, 80, 104],
    [168, 163, 190],
  ],
  [
    [190, 196, 202],
    [190, 196, 202],
  ],
];

function blend(ramp, share) {
  const at = Math.min(Math.max(share, 0), 0.999) * (ramp.length - 1);
  const [low, high] = ramp.slice(Math.floor(at));
  return `rgb(${low.map((value, i) => Math.round(value + (high[i] - value) * (at % 1)))})`;
}

/** Soundings in metres from the target's middle. Each is a word: kind, then ten bits an axis. */
function unpack(target) {
  const bytes = new DataView(Uint8Array.from(atob(target.points ?? ""), (c) => c.charCodeAt(0)).buffer);
  const height = Math.max(target.top - target.bed, 0.1);
  return Array.from({ length: bytes.byteLength / 4 }, (_, i) => {
    const word = bytes.getUint32(4 * i, true);
    const [x, y, z] = [20, 10, 0].map(
      (shift) => (((word >>> shift) & 1023) / 511.5 - 1) * target.reach,
    );
    const kind = word >>> 30;
    const share = kind === BED ? 0.5 + (z + height / 2) / 0.5 : 0.5 + z / height;
    return { x, y, z, kind, colour: blend(RAMPS[kind], share) };
  });
}

/** Paint from far to near. `project` gives a point's place in the picture and its nearness. */
function drawPoints(pen, points, project, radius) {
  const placed = points.map((point) => [...project(point), point]).sort((a, b) => a[2] - b[2]);
  for (const [x, y, , point] of placed) {
    pen.fillStyle = point.colour;
    disc(pen, x, y, radius * [0.75, 1.3, 0.85, 0.6][point.kind]);
    pen.fill();
  }
}

const pointRadius = (points) => Math.min(3.4, Math.max(1.2, 105 / Math.sqrt(points.length)));

/** East and north of a place that lies along and to the right of the target's long axis. */
function offset(target, along, across) {
  const [east, north] = [Math.sin(target.heading), Math.cos(target.heading)];
  return [along * east + across * north, along * north - across * east];
}

function outline(target) {
  const corners = [
    [1, 1],
    [1, -1],
    [-1, -1],
    [-1, 1],
    [1, 1],
  ];
  return corners.map(([along, across]) =>
    offset(target, (along * target.length) / 2, (across * target.width) / 2),
  );
}

function drawPlan(canvas, target, points) {
  const size = VIEW_SIZE;
  const pen = begin(canvas, size, size);
  const view = planView(target.x, target.y, size / 2 / target.reach, size, size);
  const at = ([x, y]) => view.at(target.x + x, target.y + y);
  drawBed(pen, view, { plain: "#e3eef1" });
  const solid = points.filter((point) => point.kind !== NOISE);
  drawPoints(pen, solid, (point) => [...at([point.x, point.y]), point.z], pointRadius(points));
  line(pen, outline(target).map(at), INK, 1, [4, 3]);
  for (const [name, side] of [
    ["A", -1],
    ["B", 1],
  ]) {
    const [from, to, letter] = [0.74, 0.84, 0.91].map((share) =>
      at(offset(target, side * share * target.reach, 0)),
    );
    line(pen, [from, to], INK, 1.6);
    text(pen, name, letter[0], letter[1] + 4, "center");
  }
  const absent = target.points === null ? "Only the tallest rocks are drawn" : "No soundings here";
  if (!solid.length) text(pen, absent, size / 2, 40, "center");
  scaleBar(pen, view.scale, size / 3, size - 12, size - 12);
  northArrow(pen, 18, 10, NORTH);
}

function drawSection(canvas, target, points) {
  const [width, height] = [2 * VIEW_SIZE, Math.round((2 * VIEW_SIZE) / 2.8)];
  const pen = begin(canvas, width, height);
  const half = (target.top - target.bed) / 2;
  const tallest = Math.max(
    half,
    0.05,
    ...points.filter((point) => point.kind === OWN).map((point) => Math.abs(point.z)),
  );
  const scale = Math.min(
    width / 2 / target.reach,
    (height / 2 - 30) / Math.abs(half),
    (height / 2 - 8) / tallest,
  );
  const up = (z) => height / 2 - z * scale;
  const [east, north] = offset(target, 1, 0);
  const slab = points
    .map((point) => ({
      ...point,
      along: point.x * east + point.y * north,
      across: point.x * north - point.y * east,
    }))
    .filter(
      (point) => point.kind === OWN || Math.abs(point.across) <= Math.max(target.width / 2, 0.15),
    );
  for (const z of [half, -half])
    line(
      pen,
      [
        [0, up(z)],
        [width, up(z)],
      ],
      "#9aa8b3",
      1,
      [4, 3],
    );
  drawPoints(
    pen,
    slab,
    (point) => [width / 2 + point.along * scale, up(point.z), point.across],
    pointRadius(points),
  );
  text(pen, `top ${target.top.toFixed(2)} m`, 26, up(half) - 5);
  text(pen, `bed ${target.bed.toFixed(2)} m`, 26, up(-half) + 15);
  text(pen, "A", 8, 16);
  text(pen, "B", width - 8, 16, "right");
  scaleBar(pen, scale, width / 4, width - 12, height - 10);
}

function drawTurned(canvas, target, points, { yaw, pitch }) {
  const size = VIEW_SIZE;
  const pen = begin(canvas, size, size);
  const scale = size / 2 / target.reach;
  const project = ({ x, y, z }) => {
    const right = x * Math.cos(yaw) - y * Math.sin(yaw);
    const away = x * Math.sin(yaw) + y * Math.cos(yaw);
    const up = away * Math.sin(pitch) + z * Math.cos(pitch);
    return [
      size / 2 + right * scale,
      size / 2 - up * scale,
      z * Math.sin(pitch) - away * Math.cos(pitch),
    ];
  };
  drawPoints(
    pen,
    points.filter((point) => Math.hypot(point.x, point.y) <= target.reach),
    project,
    pointRadius(points),
  );
  const z = (target.bed - target.top) / 2;
  line(
    pen,
    outline(target).map(([x, y]) => project({ x, y, z })),
    "#16232e88",
    1,
    [4, 3],
  );
  const [x, y] = project({ x: 0, y: target.reach * 0.93, z });
  text(pen, NORTH, x, y + 4, "center");
  scaleBar(pen, scale, size / 3, size - 12, size - 12);
}

/** The three views in an article. `show` draws a target, and `turn` turns its 3D view. */
function createViews(article) {
  const canvas = (name) => article.querySelector(`[data-view=${name}]`);
  const eye = { yaw: -0.5, pitch: 0.6 };
  let target, points;

  function turn(right, down) {
    eye.yaw += right / 90;
    eye.pitch = Math.min(Math.max(eye.pitch + down / 90, -0.3), Math.PI / 2);
    if (target) drawTurned(canvas("turn"), target, points, eye);
  }

  function show(chosen) {
    if (chosen === target) return;
    [target, points] = [chosen, unpack(chosen)];
    drawPlan(canvas("plan"), target, points);
    drawSection(canvas("section"), target, points);
    turn(0, 0);
    if (canvas("locator")) drawLocator(canvas("locator"), target);
  }

  onDrag(canvas("turn"), turn);
  return { show, turn };
}
