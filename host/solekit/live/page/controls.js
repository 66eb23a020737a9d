// The user's side of the page: the names, the band, and the recording.

const EDIT_LASTS_MS = 15000;
const LEFT_EDIT_LASTS_MS = 1000; // Safari takes the focus from a box before it presses a button

const element = (id) => document.getElementById(id);

/** A form that shows what is in force. What is typed and then left unsent gives way to that. */
class LiveForm {
  constructor(form, send) {
    this.form = form;
    this.inForce = {};
    form.addEventListener("input", () => {
      form.classList.add("edited");
      this.revertIn(EDIT_LASTS_MS);
    });
    form.addEventListener("focusin", () => this.revertIn(EDIT_LASTS_MS));
    form.addEventListener("focusout", () => this.revertIn(LEFT_EDIT_LASTS_MS));
    form.addEventListener("keydown", ({ key }) => key === "Escape" && this.revert());
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      const sent = await send(Object.fromEntries(new FormData(form)));
      if (sent) form.classList.remove("edited"); // the next news fills it in
      this.revertIn(sent ? LEFT_EDIT_LASTS_MS : EDIT_LASTS_MS);
    });
  }

  show(values) {
    this.inForce = values;
    if (!this.form.classList.contains("edited")) this.revert();
  }

  revertIn(ms) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.revert(), ms);
  }

  revert() {
    this.form.classList.remove("edited");
    for (const [name, value] of Object.entries(this.inForce)) {
      const box = this.form.elements[name];
      if (box.value !== String(value)) box.value = value; // or a selection would be lost
    }
  }
}

/** As people type it: with a decimal comma or point, and any minus. NaN for anything else. */
function typedNumber(text) {
  const plain = text.replace(/°\s*$/, "").trim().replace(/^[−–]/, "-").replace(",", ".");
  return /^[-+]?(\d+\.?\d*|\.\d+)$/.test(plain) ? Number(plain) : NaN;
}

/** `command` posts to the server, and `refuse` tells the user why not. Returns listeners for news. */
export function controls(command, refuse) {
  const names = new LiveForm(element("names"), (typed) => command("names", typed));
  element("names").addEventListener("change", () => element("names").requestSubmit());

  const band = new LiveForm(element("band"), ({ low, high, kind }) => {
    const wrong = [low, high].find((text) => Number.isNaN(typedNumber(text)));
    if (wrong !== undefined) return refuse(`“${wrong}” is no angle. Type one such as -2.5.`);
    const ends = { low_deg: typedNumber(low), high_deg: typedNumber(high) };
    return command("band", { ...ends, relative: kind === "relative" });
  });

  element("record").addEventListener("click", ({ target }) => {
    command("record", { on: target.getAttribute("aria-pressed") !== "true" });
  });

  return {
    names: (inForce) => names.show(inForce),
    target({ low_deg, high_deg, relative }) {
      const kind = relative == null ? "" : relative ? "relative" : "absolute";
      band.show({ low: low_deg ?? "", high: high_deg ?? "", kind });
    },
  };
}
