// The tiles' size, until the person sets one: as large as lets the whole page be seen at once,
// but never too small to read. On a page to confirm, the captions all say the same.

import { byId, preference } from "../page.js";
import { list } from "./tiles.js";

const [sheet, slider] = ["sheet", "tile-size"].map(byId);
const chosen = preference("tile", null);
const shape = Number(list.dataset.shape);
const [GAP, MARGIN] = [3, 12];
const CAPTION = "judging" in list.dataset ? 38 : 19;
const SMALLEST = "judging" in list.dataset ? 140 : "confirming" in list.dataset ? 68 : 108;

function fitting() {
  const [width, height] = [sheet.clientWidth - MARGIN + GAP, sheet.clientHeight - MARGIN];
  for (let columns = Math.ceil(width / slider.max); ; columns++) {
    const size = Math.floor(width / columns) - GAP;
    const rows = Math.ceil(list.children.length / columns);
    if (size < SMALLEST) return SMALLEST;
    if (rows * (size / shape + CAPTION + GAP) <= height) return size;
  }
}

const resize = (pixels) => list.style.setProperty("--tile", `${pixels}px`);

list.style.setProperty("--shape", shape);
slider.oninput = () => resize(chosen.set(Number(slider.value)));
resize((slider.value = chosen.get() ?? fitting()));
