// Choosing tiles: click, Shift for a range, arrows and Space, Ctrl+A and Escape.

import { isTyping } from "../keys.js";
import { byId } from "../page.js";
import { list } from "./tiles.js";

export const boxes = [...list.querySelectorAll("input")];
let anchor = 0;

export const chosen = () => boxes.filter((box) => box.checked);

export function choose(some, on) {
  for (const box of some) box.checked = on;
  list.dispatchEvent(new Event("change"));
}

function extendTo(place) {
  choose(boxes.slice(Math.min(anchor, place), Math.max(anchor, place) + 1), boxes[anchor].checked);
}

// The checkbox covers its tile, so a click anywhere on the picture is a click on it.
list.addEventListener("click", (event) => {
  const place = boxes.indexOf(event.target);
  if (place < 0) return;
  if (event.shiftKey) extendTo(place);
  anchor = place;
});

addEventListener("keydown", (event) => {
  if (isTyping(event) || event.target.matches("[type=range]") || event.altKey) return;
  if ((event.ctrlKey || event.metaKey) && event.key === "a") {
    event.preventDefault();
    return choose(boxes, true);
  }
  const columns = getComputedStyle(list).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (!step) return;
  event.preventDefault();
  const from = boxes.indexOf(event.target);
  const place = from < 0 ? anchor : from + step;
  if (!boxes[place]) return;
  boxes[place].focus();
  if (event.shiftKey) extendTo(place);
  else anchor = place;
});

byId("choose-all").onclick = () => choose(boxes, true);
byId("choose-none").onclick = () => choose(boxes, false);
