// Drawing a source's region on a frame, or typing its numbers.

import { get } from "./api.js";
import { byId } from "./page.js";
import { outline } from "./viewer/region.js";

const SIDES = ["left", "top", "right", "bottom"];
const LEAST_DRAG = 6;

const form = byId("region-form");
const canvas = byId("canvas");
let drag;

function typed() {
  const sides = SIDES.map((side) => [side, form.elements[side].value / 100]);
  return form.elements.shape.value && { ...Object.fromEntries(sides), shape: form.elements.shape.value };
}

const preview = () => outline(byId("region"), typed());

function set(region) {
  form.elements.shape.value = region.shape;
  for (const side of SIDES) form.elements[side].value = Math.round(region[side] * 1000) / 10;
  preview();
}

function pointOf({ clientX, clientY }) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  return { x: (clientX - left) / width, y: (clientY - top) / height, width, height };
}

// A rectangle is drawn from corner to corner, and a circle outwards from its centre.
function drawn(from, { x, y, width, height }) {
  const radius = Math.hypot((x - from.x) * width, (y - from.y) * height);
  if (radius < LEAST_DRAG) return null;
  if (form.elements.shape.value === "circle") {
    const [across, down] = [radius / width, radius / height];
    return { shape: "circle", left: from.x - across, right: from.x + across, top: from.y - down, bottom: from.y + down };
  }
  const ends = (a, b) => [Math.max(Math.min(a, b), 0), Math.min(Math.max(a, b), 1)];
  const [[left, right], [top, bottom]] = [ends(from.x, x), ends(from.y, y)];
  return { shape: "rectangle", left, top, right, bottom };
}

canvas.onpointerdown = (event) => {
  drag = pointOf(event);
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => {
  const region = drag && drawn(drag, pointOf(event));
  if (region) set(region);
};
canvas.onlostpointercapture = () => (drag = null);

const guess = async () => set(await get(byId("guess").dataset.url));
byId("guess").onclick = guess;
// A first circle starts from the guess.
form.elements.shape.addEventListener("change", () => {
  const { shape, left, top, right, bottom } = typed() || {};
  if (shape === "circle" && !left && !top && right === 1 && bottom === 1) guess();
});
form.addEventListener("input", preview);
preview();
