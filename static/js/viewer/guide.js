// The guide beside the image. Pointing at a class brings up its entry.

import { byId, preference } from "../page.js";
import { peek } from "./stage.js";

const guide = byId("guide");
const wanted = preference("guide", matchMedia("(min-width: 1300px)").matches);

function open(on) {
  guide.hidden = !on;
  byId("guide-toggle").ariaExpanded = on;
}

function point(key) {
  for (const entry of guide.querySelectorAll("article")) {
    const chosen = entry.dataset.label === key;
    entry.classList.toggle("pointed", chosen);
    if (chosen && !guide.hidden) entry.scrollIntoView({ block: "nearest" });
  }
}

byId("guide-toggle").onclick = () => open(wanted.set(guide.hidden));
for (const name of ["pointerover", "focusin"]) {
  byId("classes").addEventListener(name, ({ target }) => point(target.closest("button")?.dataset.label));
}
addEventListener("click", ({ target }) => {
  const example = target.closest("article .thumb")?.dataset;
  if (example) peek(example, example.title);
});
open(wanted.get());
