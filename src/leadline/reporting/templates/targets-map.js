// The shaded plan of each surveyed area, with its targets.

const MOST_NAMES = 150;
const [PAPER_WIDTH, PAPER_HEIGHT] = [720, 600]; // pixels; leaves room for the heading on Letter
const NORTH = data.hasCrs ? "N" : "+y";
const stencil = document.createElement("canvas");
const panels = data.areas.flatMap((area) => area.panels);

await Promise.all(
  panels.flatMap((panel) =>
    ["relief", "unseen", "sparse"].map((name) => {
      panel[name] = Object.assign(new Image(), { src: panel[name] });
      return new Promise((resolve) => panel[name].addEventListener("load", resolve));
    }),
  ),
);

/** The left, top, width and height of a panel's picture, in whole pixels so that no seam shows. */
function frame(view, panel, width = panel.width, height = panel.height) {
  const snapped = (x, y) => view.at(x, y).map((at) => Math.round(at * SHARPNESS) / SHARPNESS);
  const [left, bottom] = snapped(panel.west, panel.south);
  const [right, top] = snapped(panel.west + width, panel.south + height);
  return [left, top, right - left, bottom - top];
}

/** Paint the bed, as relief or in one plain colour, and mark what was not seen. */
function drawBed(pen, view, { plain = null, sparse = false } = {}) {
  const inView = panels
    .map((panel) => [panel, frame(view, panel)])
    .filter(([, [x, y, w, h]]) => x < view.width && y < view.height && x + w > 0 && y + h > 0);
  const layer = begin(stencil, view.width, view.height);
  if (sparse) {
    for (const [panel, box] of inView) layer.drawImage(panel.sparse, ...box);
    Object.assign(layer, { globalCompositeOperation: "source-in", fillStyle: SPARSE });
    layer.fillRect(0, 0, view.width, view.height);
  }
  for (const [panel, box] of inView) {
    layer.save();
    layer.beginPath();
    layer.rect(...box);
    layer.clip();
    Object.assign(layer, { globalCompositeOperation: "destination-over", fillStyle: plain });
    if (plain) layer.fill();
    else
      layer.drawImage(panel.relief, ...frame(view, panel, panel.reliefWidth, panel.reliefHeight));
    layer.globalCompositeOperation = "destination-out";
    layer.drawImage(panel.unseen, ...box);
    layer.restore();
  }
  pen.fillStyle = UNSEEN;
  pen.fillRect(0, 0, view.width, view.height);
  pen.drawImage(stencil, 0, 0, view.width, view.height);
}

function drawFields(pen, view) {
  for (const field of data.fields) {
    const rings = field.rings.map((ring) => ring.map(([x, y]) => view.at(x, y)));
    for (const ring of rings) {
      line(pen, ring, "#ffffffcc", 4);
      line(pen, ring, labelColour("boulder"), 2);
    }
    const [x, y] = ["x", "y"].map((name) => field.shoalest[name] * data.metresPerUnit);
    if (data.fields.length <= MOST_NAMES) text(pen, field.name, ...view.at(x, y), "center");
  }
}

/** Lines at round coordinates, in the file's own units. */
function drawGraticule(pen, view) {
  const unit = data.metresPerUnit;
  const step = roundStep(220 / view.scale / unit);
  const decimals = Math.max(0, -Math.floor(Math.log10(step)));
  const multiples = (middle, pixels) => {
    const [low, high] = [-1, 1].map(
      (side) => (middle + (side * pixels) / 2 / view.scale) / unit / step,
    );
    return Array.from(
      { length: Math.floor(high) - Math.floor(low) },
      (_, i) => (Math.floor(low) + 1 + i) * step,
    );
  };
  for (const east of multiples(view.x, view.width - 60)) {
    const [x] = view.at(east * unit, 0);
    line(
      pen,
      [
        [x, 0],
        [x, view.height],
      ],
      "#16232e1c",
    );
    text(pen, east.toFixed(decimals), x, view.height - 6, "center", "#44535f");
  }
  for (const north of multiples(view.y, view.height - 40)) {
    const [, y] = view.at(0, north * unit);
    line(
      pen,
      [
        [0, y],
        [view.width, y],
      ],
      "#16232e1c",
    );
    text(pen, north.toFixed(decimals), 6, y + 4, "left", "#44535f");
  }
}

function drawMarkers(pen, view, shown, selected) {
  const markers = shown
    .map((target) => [target, ...view.at(target.x, target.y)])
    .filter(([, x, y]) => x > 0 && y > 0 && x < view.width && y < view.height);
  const smallest = markers.length > MOST_NAMES ? 3 : 7;
  const half = (metres) => Math.max(smallest, (metres / 2) * view.scale + smallest / 2);
  for (const [target, x, y] of markers) {
    const weight = target === selected ? 3.5 : smallest / 3.5;
    const [along, across] = [half(target.length), half(target.width)];
    pen.save();
    pen.translate(x, y);
    pen.rotate(target.heading);
    pen.beginPath();
    pen.roundRect(-across, -along, 2 * across, 2 * along, across);
    pen.restore();
    Object.assign(pen, {
      strokeStyle: target === selected ? "#ffe94d" : "#ffffffcc",
      lineWidth: weight * 2,
    });
    pen.stroke();
    pen.setLineDash(stands(target) && cell(target, "resurvey") !== "not seen" ? [] : [3, 3]);
    Object.assign(pen, {
      strokeStyle: stands(target) ? labelColour(cell(target, "label")) : "#7d8a95",
      lineWidth: weight,
    });
    pen.stroke();
    pen.setLineDash([]);
  }
  pen.font = "600 12px system-ui, sans-serif";
  for (const [target, x, y] of markers) if (remark(target)) text(pen, "?", x, y + 4, "center");
  const taken = [];
  const named = markers.filter(([target]) => target === selected);
  if (markers.length <= MOST_NAMES) named.push(...markers);
  for (const [target, x, y] of named) {
    const name = cell(target, "id");
    const [away, long] = [half(target.width) * 0.8 + 3, pen.measureText(name).width];
    const left = x + away + long < view.width ? x + away : x - away - long;
    const [right, top] = [left + long, Math.max(14, y - away)];
    if (taken.some((box) => left < box.right && right > box.left && Math.abs(top - box.top) < 13))
      continue;
    taken.push({ left, right, top });
    text(pen, name, left, top);
  }
  pen.font = "12px system-ui, sans-serif";
}

/** The view that holds an area and the targets in and near it. */
function fitView(area, width, height) {
  const margin = Math.max(area.width, area.height) / 2;
  let [west, south, east, north] = [
    area.west,
    area.south,
    area.west + area.width,
    area.south + area.height,
  ];
  const near = targets.filter(
    (t) =>
      t.x > west - margin && t.x < east + margin && t.y > south - margin && t.y < north + margin,
  );
  for (const { x, y } of near) {
    [west, south, east, north] = [
      Math.min(west, x),
      Math.min(south, y),
      Math.max(east, x),
      Math.max(north, y),
    ];
  }
  const scale = 0.94 * Math.min(width / (east - west), height / (north - south));
  return planView((west + east) / 2, (south + north) / 2, scale, width, height);
}

function drawLocator(canvas, target) {
  const size = 210;
  const away = (area) =>
    Math.hypot(area.west + area.width / 2 - target.x, area.south + area.height / 2 - target.y);
  const [area] = [...data.areas].sort((a, b) => away(a) - away(b));
  if (!area) return;
  const [pen, view] = [begin(canvas, size, size), fitView(area, size, size)];
  drawBed(pen, view);
  drawMarkers(pen, view, [target], target);
  scaleBar(pen, view.scale, size / 3, size - 10, size - 10);
}

/** Make a figure a map that pans and zooms. Returns the function that redraws it. */
function createMap(figure, area, state, select) {
  const canvas = figure.querySelector("canvas");
  const sparse = figure.querySelector("input");
  let width, height, whole, view;
  let dragged = 0;

  function layOut(pixels, tallest) {
    width = Math.max(320, pixels);
    height = Math.round(Math.max(320, Math.min(tallest, (width * area.height) / area.width + 60)));
    view = whole = fitView(area, width, height);
    draw();
  }

  function draw() {
    const pen = begin(canvas, width, height);
    drawBed(pen, view, { sparse: sparse.checked });
    drawGraticule(pen, view);
    drawFields(pen, view);
    drawMarkers(pen, view, state.shown, state.selected);
    scaleBar(pen, view.scale, 170, width - 18, height - 30);
    northArrow(pen, width - 26, 58, NORTH);
  }

  const magnified = () => width / canvas.clientWidth;
  const pointer = (event) => [event.offsetX * magnified(), event.offsetY * magnified()];

  function zoom(factor, [x, y] = [width / 2, height / 2]) {
    const scale = Math.min(
      Math.max(view.scale * factor, whole.scale / 2),
      Math.max(whole.scale, 600),
    );
    const shift = 1 / view.scale - 1 / scale;
    view = factor
      ? planView(
          view.x + (x - width / 2) * shift,
          view.y - (y - height / 2) * shift,
          scale,
          width,
          height,
        )
      : whole;
    draw();
  }

  onDrag(canvas, (right, down) => {
    const metres = magnified() / view.scale;
    dragged += Math.hypot(right, down);
    view = planView(view.x - right * metres, view.y + down * metres, view.scale, width, height);
    draw();
  });
  canvas.addEventListener("pointerdown", () => (dragged = 0));
  canvas.addEventListener("click", (event) => {
    const [x, y] = pointer(event);
    const miss = (target) =>
      Math.hypot(...view.at(target.x, target.y).map((value, i) => value - [x, y][i]));
    const hit = state.shown.filter(
      (target) => miss(target) < 14 + (target.length / 2) * view.scale,
    );
    if (dragged < 4 && hit.length) select(hit.sort((a, b) => miss(a) - miss(b))[0]);
  });
  canvas.addEventListener(
    "wheel",
    (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      zoom(event.deltaY < 0 ? 1.25 : 0.8, pointer(event));
    },
    { passive: false },
  );
  for (const button of figure.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => zoom(Number(button.dataset.zoom)));
  }
  sparse.addEventListener("change", draw);
  const fitScreen = () => layOut(figure.clientWidth, 720);
  addEventListener(
    "resize",
    () => figure.clientWidth !== width && !matchMedia("print").matches && fitScreen(),
  );
  addEventListener("beforeprint", () => layOut(PAPER_WIDTH, PAPER_HEIGHT));
  addEventListener("afterprint", fitScreen);
  fitScreen();
  return draw;
}
