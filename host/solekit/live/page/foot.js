// One insole from above: the pressure on each cell, and the path of the centre of pressure.
// A point is [across, along] in foot lengths, with the medial side positive.

import { COLOURS, drawDot, freshContext } from "./canvas.js";

const WIDTH = 0.37; // of the length
const PATH_POINTS = 100; // two seconds, for someone who stands
const PATHS = 3;
const PEAK_FRAMES = 50; // a second, which holds a whole stride
const AFTERGLOW = 0.3; // a stance's peaks stay this bright until the next
const SCALE_DECAY = 0.999; // a frame, so that the colours recover from one hard landing
const LEAST_SCALE_N = 400; // shared among the cells: noise in the air must stay pale
const RAMP = [[238, 241, 245], [158, 208, 240], [41, 143, 205], [11, 62, 128]];

// As a layout's x_frac and y_frac.
const OUTLINE = [
  [-0.01, -0.02], [0.03, 0.22], [0.18, 0.29], [0.4, 0.28], [0.56, 0.38], [0.72, 0.55],
  [0.9, 0.54], [1.02, 0.36], [1.02, 0.04], [0.91, -0.3], [0.74, -0.53], [0.55, -0.55],
  [0.35, -0.53], [0.15, -0.54], [0.03, -0.45], [-0.01, -0.24],
].map(point);

export class Foot {
  constructor(figure, layout) {
    this.canvas = figure.querySelector("canvas");
    this.caption = figure.querySelector("figcaption");
    this.mirror = figure.dataset.side === "left" ? 1 : -1;
    this.layout = layout;
    this.faulty = [];
    const centres = layout.x_frac.map((x, cell) => point([x, layout.y_frac[cell]]));
    this.shapes = centres.map((centre) => polygon(territory(centre, centres)));
    this.outline = roundedPolygon(OUTLINE);

    const areas = layout.area_mm2 ?? centres.map(() => 1);
    const meanArea = areas.reduce((a, b) => a + b) / areas.length;
    this.relativeAreas = areas.map((area) => area / meanArea);
    this.loads = this.peaks = centres.map(() => 0);
    this.totals = [];
    this.paths = [];
    this.sample = null;
    this.scale = 0;
  }

  push(sample) {
    const landed = sample.cop_frac && !this.sample?.cop_frac;
    this.sample = sample;
    this.totals = [...this.totals, sample.force_n.reduce((a, b) => a + b, 0)].slice(-PEAK_FRAMES);
    this.loads = sample.force_n.map((force, cell) => (force ?? 0) / this.relativeAreas[cell]);
    this.peaks = this.loads.map((load, cell) => Math.max(load, landed ? 0 : this.peaks[cell]));
    const least = LEAST_SCALE_N / this.loads.length;
    this.scale = Math.max(this.scale * SCALE_DECAY, least, ...this.loads);
    if (landed) this.paths = [...this.paths, []].slice(-PATHS);
    if (sample.cop_frac) {
      const path = this.paths.at(-1);
      path.push(point(sample.cop_frac));
      if (path.length > PATH_POINTS) path.shift();
    }
  }

  /** `scale` is the load of the darkest colour, which both feet share. */
  draw(scale) {
    const { context, width, height } = freshContext(this.canvas);
    const length = Math.min(height / 1.05, width / (1.22 * WIDTH));
    context.translate(width / 2, (height + length) / 2);
    context.scale(this.mirror * length, -length);
    context.lineCap = context.lineJoin = "round";
    this.drawCells(context, scale || 1);
    this.drawPaths(context);
  }

  writeCaption() {
    const words = this.words();
    if (this.caption.textContent !== words) this.caption.textContent = words;
  }

  drawCells(context, scale) {
    context.save();
    context.clip(this.outline);
    context.strokeStyle = "#fff";
    context.lineWidth = this.shapes.length > 20 ? 0.004 : 0.009;
    this.shapes.forEach((shape, cell) => {
      const glow = this.sample?.cop_frac ? 0 : AFTERGLOW * this.peaks[cell];
      const faulty = this.faulty.includes(this.layout.cells[cell]);
      context.fillStyle = faulty ? COLOURS.warning : shade(Math.max(this.loads[cell], glow) / scale);
      context.fill(shape);
      context.stroke(shape);
    });
    context.restore();
    context.strokeStyle = "#b4bdc9";
    context.lineWidth = 0.006;
    context.stroke(this.outline);
  }

  drawPaths(context) {
    this.paths.forEach((points, index) => {
      const latest = index === this.paths.length - 1;
      const path = polygon(points, { closed: false });
      context.globalAlpha = latest ? 1 : 0.25;
      for (const [colour, lineWidth] of [["#fff", 0.022], [COLOURS.ink, 0.01]]) {
        Object.assign(context, { strokeStyle: colour, fillStyle: colour, lineWidth });
        context.stroke(path);
        if (latest) drawDot(context, ...points[0], 0.011 + lineWidth / 2);
        if (latest && this.sample.cop_frac) drawDot(context, ...points.at(-1), 0.026 + lineWidth / 2);
      }
    });
    context.globalAlpha = 1;
  }

  words() {
    if (!this.sample) return "";
    if (this.sample.force_n.includes(null)) return "no sample";
    const total = `peak ${Math.round(Math.max(...this.totals))} N`;
    const aligned = this.sample.aligned_mm;
    return aligned ? `${total}\nAP ${aligned[0]}, ML ${aligned[1]} mm` : total;
  }
}

function point([xFrac, yFrac]) {
  return [yFrac * WIDTH, xFrac];
}

/** What is nearer to `centre` than to any other: a square, cut down by each bisector in turn. */
function territory(centre, centres) {
  const squared = (a, b) => (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2;
  let corners = [[-1, -1], [1, -1], [1, 2], [-1, 2]];
  for (const other of centres) {
    const beyond = corners.map((corner) => squared(corner, centre) - squared(corner, other));
    corners = corners.flatMap((corner, index, all) => {
      const next = (index + 1) % all.length;
      const kept = beyond[index] <= 0 ? [corner] : [];
      if (beyond[index] <= 0 === beyond[next] <= 0) return kept;
      return [...kept, between(corner, all[next], beyond[index] / (beyond[index] - beyond[next]))];
    });
  }
  return corners;
}

function between(from, to, share) {
  return from.map((value, axis) => value + share * (to[axis] - value));
}

function polygon(points, { closed = true } = {}) {
  const path = new Path2D();
  for (const [x, y] of points) path.lineTo(x, y);
  if (closed) path.closePath();
  return path;
}

function roundedPolygon(corners) {
  const path = new Path2D();
  path.moveTo(...between(corners.at(-1), corners[0], 0.5));
  corners.forEach((corner, index) => {
    path.quadraticCurveTo(...corner, ...between(corner, corners[(index + 1) % corners.length], 0.5));
  });
  return path;
}

function shade(share) {
  const place = Math.min(share, 0.999) ** 0.75 * (RAMP.length - 1);
  const below = Math.floor(place);
  return `rgb(${between(RAMP[below], RAMP[below + 1], place - below).map(Math.round)})`;
}
