// The labelling page.

import { get } from "../api.js";
import { byId, pageData, say } from "../page.js";
import { project } from "../project.js";
import { Bench } from "./bench.js";

const MODEL_NOTE_MS = 4000;
const reasons = pageData("reasons");
let modelAskedAt = -Infinity;

const awaitsSuggestion = (image) => Boolean(image && !image.blind && !image.suggestion);

async function explainMissingSuggestion() {
  if (performance.now() - modelAskedAt < MODEL_NOTE_MS) return;
  modelAskedAt = performance.now();
  const model = await get(`${project.api}model/`).catch(() => null);
  if (model && awaitsSuggestion(bench.image)) {
    say(byId("model-note"), model.problem || model.waiting_for);
  }
}

const bench = new Bench({
  url: `${project.api}next/${location.search}`,
  wantsNews: () => awaitsSuggestion(bench.image),
  render(image, visible) {
    byId("why").textContent = reasons[image?.reason] ?? "";
    say(byId("returned"), image?.comment ? `${reasons.returned}: ${image.comment}` : "");
    byId("unfamiliar").hidden = !image?.suggestion?.unfamiliar;
    byId("accept").disabled = !(visible && image.suggestion) || image.suggestion.unfamiliar;
    if (awaitsSuggestion(image)) explainMissingSuggestion();
    else if (image?.suggestion) say(byId("model-note"), "");
  },
});

byId("accept").onclick = (event) => bench.answer({ label: bench.image.suggestion.label }, event);
byId("skip").onclick = (event) => bench.answer({ kind: "skip" }, event);
byId("ask").onclick = () => bench.answerWithComment({ kind: "ask" });
