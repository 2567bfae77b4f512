// A model's probabilities for one picture, where it looked, and its early feature maps.

import { byId, element, fill, say, texts } from "./page.js";
import { classes, percent, titleOf } from "./project.js";

export const PATIENCE_MS = 120_000;
let latest, ask;

function bar({ label, confidence }, chosen) {
  const button = element(
    "button",
    { type: "button", className: label === chosen ? "bar suggested" : "bar", onclick: () => explain(ask, label) },
    element("span", { className: "name" }, titleOf(label)),
    element("span", { className: "chance" }, percent(confidence)),
  );
  button.style.setProperty("--colour", classes.get(label)?.colour);
  button.style.setProperty("--chance", confidence);
  return element("li", {}, button);
}

export function showBars(top, chosen = top[0].label) {
  const focused = byId("bars").contains(document.activeElement);
  byId("bars").replaceChildren(...top.map((each) => bar(each, chosen)));
  if (focused) byId("bars").querySelector(".suggested")?.focus();
}

export function forget() {
  latest = ask = null;
  for (const id of ["explanation", "explaining", "explain-error"]) byId(id).hidden = true;
}

// `how` sends the request, given its query and options.
export async function explain(how, label = "") {
  const mine = (latest = {});
  ask = how;
  byId("explaining").hidden = !byId("explanation").hidden;
  byId("explanation").ariaBusy = true;
  const query = new URLSearchParams(label ? { label } : {});
  const found = await how(query, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch((error) => ({ error }));
  if (latest !== mine) return;
  byId("explaining").hidden = true;
  byId("explanation").hidden = Boolean(found.error);
  byId("explanation").ariaBusy = false;
  say(byId("explain-error"), found.error ? (found.error.status ? found.error.message : texts.noAnswer) : "");
  if (found.error) return;
  showBars(found.top, found.label);
  byId("evidence").textContent = byId("heat-map").alt = fill(texts.evidence, { name: titleOf(found.label) });
  byId("heat-map").src = found.heat_map;
  byId("method").textContent = texts[found.method];
  byId("maps").hidden = !found.feature_maps.length;
  byId("maps-note").textContent = fill(texts.maps, { shown: found.feature_maps.length, all: found.channels });
  byId("map-strip").replaceChildren(...found.feature_maps.map((src) => element("img", { src, alt: "" })));
}
