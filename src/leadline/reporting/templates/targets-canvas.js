// Drawing that the map and the targets' views share. Sizes are in the picture's own pixels.

const INK = "#16232e";
const SHARPNESS = 2; // device pixels to each of ours, for print

function begin(canvas, width, height) {
  canvas.width = width * SHARPNESS;
  canvas.height = height * SHARPNESS;
  const pen = canvas.getContext("2d");
  pen.scale(SHARPNESS, SHARPNESS);
  pen.font = "12px system-ui, sans-serif";
  pen.lineJoin = "round";
  return pen;
}

/** A plan view: `scale` pixels to the metre, with (x, y) in the middle. */
function planView(x, y, scale, width, height) {
  return {
    x,
    y,
    scale,
    width,
    height,
    at: (east, north) => [width / 2 + (east - x) * scale, height / 2 - (north - y) * scale],
  };
}

function text(pen, words, x, y, align = "left", colour = INK) {
  Object.assign(pen, {
    textAlign: align,
    lineWidth: 3,
    strokeStyle: "#ffffffd9",
    fillStyle: colour,
  });
  pen.strokeText(words, x, y);
  pen.fillText(words, x, y);
}

function line(pen, corners, colour, width = 1, dashes = []) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.setLineDash(dashes);
  pen.beginPath();
  corners.forEach(([x, y]) => pen.lineTo(x, y));
  pen.stroke();
  pen.setLineDash([]);
}

function disc(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

/** The largest of 1, 2 and 5 times a power of ten that is no more than `most`. */
function roundStep(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return Number((power * [5, 2, 1].find((step) => step * power <= most * 1.0001)).toPrecision(1));
}

function scaleBar(pen, scale, longest, right, y) {
  const metres = roundStep(longest / scale);
  const left = right - metres * scale;
  const bar = [
    [left, y - 4],
    [left, y],
    [right, y],
    [right, y - 4],
  ];
  line(pen, bar, "#ffffffd9", 5);
  line(pen, bar, INK, 1.6);
  text(pen, `${metres} m`, (left + right) / 2, y - 6, "center");
}

function northArrow(pen, x, y, name) {
  const arrow = [
    [x, y + 20],
    [x, y],
    [x - 4, y + 7],
    [x, y],
    [x + 4, y + 7],
  ];
  line(pen, arrow, "#ffffffd9", 5);
  line(pen, arrow, INK, 1.6);
  text(pen, name, x, y + 33, "center");
}

function tile(size, paint) {
  const canvas = document.createElement("canvas");
  paint(begin(canvas, size, size));
  const pattern = canvas.getContext("2d").createPattern(canvas, "repeat");
  pattern.setTransform(new DOMMatrix().scale(1 / SHARPNESS));
  return pattern;
}

const UNSEEN = tile(8, (pen) => {
  pen.fillStyle = "#eef0f2";
  pen.fillRect(0, 0, 8, 8);
  for (const start of [0, 8, 16])
    line(
      pen,
      [
        [start + 1, -1],
        [start - 9, 9],
      ],
      "#b9c1c8",
      0.8,
    );
});

const SPARSE = tile(6, (pen) => {
  pen.fillStyle = "#fff4d666";
  pen.fillRect(0, 0, 6, 6);
  pen.fillStyle = "#6b4e12b0";
  disc(pen, 3, 3, 0.75);
  pen.fill();
});

function onDrag(canvas, move) {
  canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
  canvas.addEventListener("pointermove", (event) => {
    if (canvas.hasPointerCapture(event.pointerId)) move(event.movementX, event.movementY);
  });
}
