// One foot's card: its latest angle and verdict, and its last steps against the band.

import { COLOURS, drawDot, freshContext, signed } from "./canvas.js";

const STEPS = 30;
const STALE_MS = 3000;
const LEAST_SPAN_DEG = 10;
const DOT_COLOURS = { in_band: COLOURS.good, above: COLOURS.warning, below: COLOURS.warning };
const NO_STEP = { shown_deg: null, strike: "", verdict: "none", words: "No steps", advice: "" };
const SOURCES = { imu: "by the IMU", pressure: "from pressure" };

export class AngleCard {
  constructor(card) {
    this.card = card;
    this.steps = [];
    this.feedback = true;
    this.setBand(null);
    this.show(NO_STEP);
  }

  setBand(band) {
    this.band = band;
    const ends = band?.map((end) => `${signed(end, 1)}°`).join(" to ");
    this.card.querySelector(".band").textContent = band ? `Band ${ends}` : "No band yet";
  }

  push(step) {
    this.steps = [...this.steps, step].slice(-STEPS);
    this.show(step);
    this.retire();
    this.staleTimer = setTimeout(() => this.show(NO_STEP), STALE_MS);
  }

  retire() {
    clearTimeout(this.staleTimer);
  }

  show(step) {
    const unit = step.shown_deg == null ? "" : "°";
    this.card.dataset.verdict = step.verdict;
    this.card.querySelector(".degrees").textContent = signed(step.shown_deg, step.digits) + unit;
    this.card.dataset.digits = step.digits ?? 0;
    this.card.querySelector(".strike").textContent = step.strike;
    this.card.querySelector(".verdict").textContent = step.words;
    this.card.querySelector(".advice").textContent = step.advice;
    if (unit) this.card.querySelector(".source").textContent = SOURCES[step.fsa_source ?? "pressure"];
  }

  /** `range` is the lowest and the highest angle on the chart, which both feet share. */
  draw([low, high]) {
    const { context, width, height } = freshContext(this.card.querySelector("canvas"));
    const size = Math.max(11, Math.min(width / 22, height / 9));
    const right = width - 4.6 * size;
    const pitch = (right - size / 2) / STEPS;
    const x = (index) => right - (this.steps.length - index) * pitch;
    const y = (angle) => height * (0.88 - (0.76 * (angle - low)) / (high - low));

    const shading = new Path2D(); // behind each step, the band that it was judged against
    const shade = (from, to, [lowest, highest]) =>
      shading.rect(from, y(highest), to - from, y(lowest) - y(highest));
    this.steps.forEach((step, index) => {
      if (step.band_low_deg == null) return;
      shade(index ? x(index) : 0, x(index + 1), [step.band_low_deg, step.band_high_deg]);
    });
    if (this.band) shade(this.steps.length ? right : 0, width, this.band);
    Object.assign(context, { fillStyle: COLOURS.good, globalAlpha: 0.16 });
    if (this.feedback) context.fill(shading);

    const font = `600 ${size}px system-ui, sans-serif`;
    Object.assign(context, { font, globalAlpha: 1, fillStyle: COLOURS.muted, textAlign: "right" });
    const [bottom, top] = (this.feedback && this.band) || [low, high];
    const crowding = Math.max(0, 2.2 * size - (y(bottom) - y(top))) / 2;
    context.textBaseline = "middle";
    context.fillText(`${signed(top, 1)}°`, width - size / 2, y(top) + 0.7 * size - 1.2 * crowding);
    context.fillText(`${signed(bottom, 1)}°`, width - size / 2, y(bottom) - 0.6 * size + 1.2 * crowding);

    this.steps.forEach((step, index) => {
      if (step.fsa_deg == null) return;
      const radius = Math.max(2.5, 0.42 * Math.min(pitch, size)) * (step === this.steps.at(-1) ? 1.7 : 1);
      context.fillStyle = (this.feedback && DOT_COLOURS[step.verdict]) || COLOURS.muted;
      drawDot(context, x(index + 0.5), y(step.fsa_deg), radius);
    });
  }
}

/** A range for all these cards' steps and bands. It moves in twos, so that the charts hold still. */
export function sharedRange(cards) {
  const angles = cards
    .flatMap((card) => [...(card.band ?? []), ...card.steps.map((step) => step.fsa_deg)])
    .filter((angle) => angle != null);
  const [low, high] = angles.length ? [Math.min(...angles), Math.max(...angles)] : [0, 0];
  const margin = Math.max(0, LEAST_SPAN_DEG - (high - low)) / 2;
  return [2 * Math.floor((low - margin) / 2), 2 * Math.ceil((high + margin) / 2)];
}
