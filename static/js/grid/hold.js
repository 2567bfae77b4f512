// Leasing a page's images while it is in view, so that other people get other images.

import { post } from "../api.js";
import { texts } from "../page.js";
import { project, releaseOnLeaving, tab } from "../project.js";
import { choose } from "./selection.js";
import { isAnswered, list, mark } from "./tiles.js";

const url = `${project.api}${"judging" in list.dataset ? "review/" : ""}hold/`;
const idOf = (box) => Number(box.value);

async function renew(boxes) {
  const open = boxes.filter((box) => !isAnswered(box));
  const { taken } = await post(url, { tab, images: open.map(idOf) }).catch(() => ({ taken: [] }));
  const theirs = open.filter((box) => taken.includes(idOf(box)) && !isAnswered(box));
  for (const box of theirs) mark(box, texts.taken);
  choose(theirs, false);
}

export function hold(boxes) {
  setInterval(() => document.hidden || renew(boxes), (project.leaseSeconds * 1000) / 3);
  releaseOnLeaving(() => boxes.map(idOf));
  return renew(boxes);
}
