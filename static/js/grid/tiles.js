// What a tile says of its image. A tile is known by its checkbox.

import { byId, say } from "../page.js";

export const list = byId("tiles");

export const tileOf = (box) => box.parentElement;
export const stateOf = (box) => tileOf(box).dataset;
export const isNew = (box) => ["open", "skipped"].includes(stateOf(box).state);
export const isAnswered = (box) => !tileOf(box).querySelector(".given").hidden;

export function imageOf(box) {
  const { suggestion, confidence } = stateOf(box);
  const shown = suggestion ? { label: suggestion, confidence: Number(confidence) } : null;
  return { id: Number(box.value), path: box.title, suggestion: shown, as_of: Number(list.dataset.asOf), box };
}

export function mark(box, text) {
  const note = tileOf(box).querySelector(".given");
  const before = note.textContent;
  say(note, text);
  return before;
}
