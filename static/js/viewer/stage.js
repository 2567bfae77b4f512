// The picture itself, and a look at another one in its place.

import "./tone.js";
import { byId, element, fill, say, texts } from "../page.js";
import { getImageTitle } from "../project.js";
import { outline } from "./region.js";
import { Zoom } from "./zoom.js";

const PAN_PIXELS = 80;
const PANS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const frame = byId("frame");
let main, onStage;

const zoom = new Zoom(byId("stage"), frame, {
  // Until one of the picture's pixels is four of the screen's.
  most: () => Math.max(4, (4 * (onStage?.image.width ?? 0)) / (frame.offsetWidth || 1)),
  onChange: sharpen,
});

export const pictureOf = (image) => element("img", { src: image.url, alt: getImageTitle(image) });

function put(shown) {
  onStage = shown;
  frame.hidden = !shown;
  frame.querySelector("img")?.remove();
  if (!shown) return;
  frame.style.setProperty("--ratio", shown.image.width / shown.image.height);
  frame.prepend(shown.picture);
  outline(byId("region"), shown.image.region);
  sharpen();
}

// The full resolution is fetched only for someone who zooms.
async function sharpen() {
  const shown = onStage;
  if (!shown || shown.sharp || zoom.scale === 1) return;
  if (shown.picture.naturalWidth >= shown.image.width) return;
  shown.sharp = true;
  const full = element("img", { src: shown.image.full, alt: getImageTitle(shown.image) });
  try {
    await full.decode();
  } catch {
    return; // The smaller picture stays.
  }
  shown.picture = full;
  if (onStage === shown) put(shown);
}

export function show(image, picture) {
  main = image && picture ? { image, picture } : null;
  zoom.reset();
  comeBack(true);
  showFacts(image);
}

export function showFacts(image) {
  const time = !image?.hides_path && image?.captured_at?.replace("T", " ").replace(/(\.\d+)?Z/, " UTC");
  say(byId("facts"), [image?.source, time].filter(Boolean).join(" · "));
  byId("path").textContent = image?.hides_path ? texts.blindImage : (image?.path ?? "");
}

// The zoom stays, so that the same patch of sky can be compared between frames.
export function peek(image, title) {
  if (onStage !== main && onStage?.image.id === image.id) return comeBack();
  put({ image, picture: pictureOf(image) });
  say(byId("peek"), fill(texts.peek, { title }));
}

// Returns whether another picture was on the stage.
export function comeBack(always = false) {
  const away = onStage !== main;
  if (away || always) put(main);
  say(byId("peek"), "");
  return away;
}

byId("peek").onclick = () => comeBack();
byId("zoom-in").onclick = zoom.in;
byId("zoom-out").onclick = zoom.out;
byId("zoom-fit").onclick = () => comeBack() || zoom.reset();
addEventListener("keydown", (event) => {
  if (!event.shiftKey || !PANS[event.key] || event.target.closest("input, textarea")) return;
  zoom.pan(...PANS[event.key].map((sign) => sign * PAN_PIXELS));
});
