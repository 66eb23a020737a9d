// Takes the server's news to the page, and the user's commands to the server.

import { AngleCard, sharedRange } from "./angle.js";
import { signed } from "./canvas.js";
import { controls } from "./controls.js";
import { Foot } from "./foot.js";

const LINKS = { live: "Live", replay: "Replay", lost: "No board", ended: "Ended" };
const ENDED = "solekit live has ended.";
const REFUSAL_MS = 6000;
const CAPTIONS_EVERY_MS = 250; // faster digits cannot be read, and each change costs a layout

const element = (id) => document.getElementById(id);
const dotted = (parts) => parts.filter(Boolean).join(" · ");
const problems = { health: [], recording: [], command: [] };
let feet = {};
let cards = {};
let source = "";
let recording = {};
let refusalTimer;

const drawFeet = oncePerFrame(() => {
  const scale = Math.max(...Object.values(feet).map((foot) => foot.scale));
  for (const foot of Object.values(feet)) foot.draw(scale);
});
const drawCards = oncePerFrame(() => {
  const range = sharedRange(Object.values(cards));
  for (const card of Object.values(cards)) card.draw(range);
});

const forms = controls(command, refuse);

const listeners = {
  setup(setup) {
    source = setup.source === "replay" ? "" : setup.source;
    element("tags").textContent = dotted(setup.caveats.map((caveat) => caveat.split(/[.:]/)[0]));
    showLines(element("caveats"), setup.caveats);
    for (const card of Object.values(cards)) card.retire();
    [feet, cards] = [{}, {}];
    for (const part of document.querySelectorAll("[data-side]")) {
      const { side } = part.dataset;
      part.hidden = !(side in setup.layouts);
      if (part.hidden) continue;
      if (part.matches(".angle")) cards[side] = new AngleCard(part);
      else feet[side] = new Foot(part, setup.layouts[side]);
    }
    drawFeet();
    drawCards();
  },

  names(names) {
    element("title").textContent = dotted([names.runner, names.phase]);
    forms.names(names);
  },

  forces(samples) {
    for (const side in feet) feet[side].push(samples[side]);
    drawFeet();
  },

  step(step) {
    cards[step.side].push(step);
    drawCards();
  },

  bands(bands) {
    for (const side in cards) cards[side].setBand(bands[side]);
    drawCards();
  },

  target(target) {
    forms.target(target);
    for (const side in cards) cards[side].feedback = target.feedback;
    drawCards();
  },

  share({ in_band_pct, judged_steps }) {
    element("share").textContent = in_band_pct == null ? "–" : `${Math.round(in_band_pct)}%`;
    element("share-label").textContent = judged_steps ? `of ${judged_steps} in the band` : "in the band";
  },

  pace(pace) {
    const inMs = (seconds) => (seconds == null ? "–" : Math.round(1000 * seconds));
    const [left, right] = [pace.left_stance_duration_s, pace.right_stance_duration_s];
    const symmetry = pace.stance_symmetry_pct;
    element("cadence").textContent = pace.cadence_steps_per_min?.toFixed(0) ?? "–";
    element("contact").textContent = inMs(pace.stance_duration_s);
    element("symmetry").textContent = symmetry == null ? "–" : `${signed(symmetry)}%`;
    element("symmetry-label").textContent =
      symmetry == null ? "symmetry" : `symmetry: L\u00a0${inMs(left)}, R\u00a0${inMs(right)}`;
  },

  health(health) {
    document.body.dataset.link = health.link;
    element("settings").disabled = element("record").disabled = health.link === "ended";
    element("link").textContent = LINKS[health.link];
    element("details").textContent = dotted([source, ...health.details]);
    for (const side in feet) feet[side].faulty = health.faulty_cells[side] ?? [];
    showProblems("health", health.problems);
  },

  recording(latest) {
    recording = latest;
    const { on, file, steps, problem } = recording;
    element("record").setAttribute("aria-pressed", on);
    element("record").textContent = on ? "Stop" : "Record";
    element("report").hidden = on || !steps;
    element("file").textContent = file ? `${steps} steps ${on ? "so far" : "saved"} in ${file}` : "";
    showProblems("recording", problem ? [problem] : []);
  },

  phone({ url, code }) {
    element("phone").hidden = location.href === url;
    element("code").querySelector("img").src = code;
    element("code").querySelector("p").textContent = url;
  },
};

const news = new EventSource("events");
for (const [kind, listen] of Object.entries(listeners)) {
  news.addEventListener(kind, (event) => listen(JSON.parse(event.data)));
}
news.addEventListener("error", () => {
  // Each step is written as it comes, so the file is whole however the view ended.
  const saved = recording.file ? [`Its steps are saved in ${recording.file}.`] : [];
  listeners.recording({ ...recording, on: false });
  element("report").hidden = true;
  listeners.health({ link: "ended", problems: [ENDED, ...saved], details: [], faulty_cells: {} });
});

setInterval(() => Object.values(feet).forEach((foot) => foot.writeCaption()), CAPTIONS_EVERY_MS);

const resized = new ResizeObserver(() => {
  drawFeet();
  drawCards();
});
resized.observe(document.querySelector("main"));

// Nobody touches the keyboard from a treadmill. A hidden page loses its lock, and asks again.
const stayAwake = () => navigator.wakeLock?.request().catch(() => {});
document.addEventListener("visibilitychange", stayAwake);
stayAwake();

/** Whether the server obeyed. If not, the page says why. */
async function command(path, content) {
  const headers = { "Content-Type": "application/json" };
  const refusal = await fetch(path, { method: "POST", headers, body: JSON.stringify(content) })
    .then((response) => response.text())
    .catch(() => ENDED);
  return refuse(refusal);
}

/** Shows the `refusal` for a while. True if there is none. */
function refuse(refusal) {
  showProblems("command", refusal ? [refusal] : []);
  clearTimeout(refusalTimer);
  refusalTimer = setTimeout(() => showProblems("command", []), REFUSAL_MS);
  return !refusal;
}

function showProblems(subject, lines) {
  problems[subject] = lines;
  showLines(element("problems"), [...new Set(Object.values(problems).flat())]);
}

/** Lines that have not changed are left alone, or a screen reader would read them out again. */
function showLines(parent, lines) {
  if (parent.textContent === lines.join("")) return;
  const paragraph = (textContent) => Object.assign(document.createElement("p"), { textContent });
  parent.replaceChildren(...lines.map(paragraph));
}

function oncePerFrame(draw) {
  let requested = false;
  return () => {
    if (requested) return;
    requested = true;
    requestAnimationFrame(() => {
      requested = false;
      draw();
    });
  };
}
