// What the two drawings share.

const rootStyle = getComputedStyle(document.documentElement);
const variable = (name) => [name, rootStyle.getPropertyValue(`--${name}`)];

export const COLOURS = Object.fromEntries(["ink", "muted", "rule", "good", "warning"].map(variable));

/** A cleared context that draws in CSS pixels, sharp on any screen. */
export function freshContext(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const pixels = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) {
    [canvas.width, canvas.height] = pixels;
  }
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return { context, width, height };
}

export function drawDot(context, x, y, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
}

/** A number with its sign, or a dash for none. */
export function signed(value, digits = 0) {
  if (value == null) return "–";
  const size = Math.abs(value).toFixed(digits);
  return Number(size) === 0 ? size : (value < 0 ? "−" : "+") + size;
}
