// What helps to judge an image: the frames beside it, and look-alikes that have labels.

import { get } from "../api.js";
import { byId, element, sleep, texts } from "../page.js";
import { getImageTitle, project, titleOf } from "../project.js";
import { peek } from "./stage.js";

// Someone who answers sooner than this had no use for them.
const PAUSE_MS = 250;
let latest;

export function thumb(image, title, key) {
  const button = element(
    "button",
    { type: "button", className: "thumb", title: getImageTitle(image), onclick: () => peek(image, title) },
    element("img", { src: image.thumbnail, alt: "" }),
    element("span", {}, ...(key ? [element("kbd", {}, key), " "] : []), title),
  );
  if (key) button.dataset.key = key;
  return button;
}

export function fillStrip(id, thumbs) {
  byId(id).hidden = !thumbs.length;
  byId(id).lastElementChild.replaceChildren(...thumbs);
}

export async function showContext(image) {
  const mine = (latest = {});
  fillStrip("frames", []);
  fillStrip("look-alikes", []);
  await sleep(PAUSE_MS);
  if (latest !== mine || !image) return;
  const address = `${project.api}images/${image.id}/`;
  const [details, alike] = await Promise.all([
    image.captured_at && get(address).catch(() => null),
    !image.blind && get(`${address}look-alikes/`).catch(() => null),
  ]);
  if (latest !== mine) return;
  const frames = Object.entries({ before: ",", after: "." }).flatMap(([side, key]) => {
    const frame = details?.[side];
    const label = frame?.label && !image.blind ? `: ${titleOf(frame.label)}` : "";
    return frame ? [thumb(frame, texts[side] + label, key)] : [];
  });
  fillStrip("frames", frames);
  fillStrip("look-alikes", (alike || []).map((each) => thumb(each, titleOf(each.label))));
}
