// The review page.

import "../filters.js";
import { describe } from "../answers.js";
import { byId, element, fill, pageData, say, texts } from "../page.js";
import { percent, project, titleOf } from "../project.js";
import { classButtons } from "../viewer/choices.js";
import { fillStrip, thumb } from "../viewer/context.js";
import { Bench } from "./bench.js";

const reasons = pageData("reasons");
const note = byId("note");
let drawn;

// What Enter confirms: the label or, on a new image, the prediction.
const proposalOf = (image) =>
  image?.label ?? (image?.state === "open" && !image.suggestion?.unfamiliar && image.suggestion?.label);

function said(each) {
  const shown = each.shown_label ? fill(texts.wasShown, { name: titleOf(each.shown_label) }) : "";
  return element(
    "li",
    { className: each.undone_at || each.withdrawn_at ? "void" : "" },
    element("strong", {}, describe(each)),
    ` · ${each.user ?? texts[each.origin]} `,
    element("span", { className: "quiet" }, shown),
    element("p", { className: "comment" }, each.comment),
  );
}

function standing(image) {
  const [name, { label, confidence }] = [proposalOf(image), image.suggestion ?? {}];
  const lines = name ? [fill(image.label ? texts.labelled : texts.predicted, { name: titleOf(name) })] : [];
  if (image.label && label && label !== image.label) {
    lines.push(fill(texts.heldOut, { name: titleOf(label), chance: percent(confidence) }));
  }
  return lines.join("\n") || (image.flags[0]?.answers.join(" · ") ?? "");
}

const bench = new Bench({
  url: `${project.api}review/next/${location.search}`,
  earlier: { review: true },
  fields: () => ({ review: true, ...(note.value && { comment: note.value }) }),
  render(image, visible) {
    byId("accept").disabled = !(visible && proposalOf(image));
    // The marked class is always the one that Enter gives.
    const proposal = proposalOf(image);
    for (const button of classButtons) button.classList.toggle("suggested", button.dataset.label === proposal);
    byId("proposal").textContent = proposal ? titleOf(proposal) : "";
    byId("unfamiliar").hidden = Boolean(proposal) || !image?.suggestion?.unfamiliar;
    if (image === drawn) return;
    drawn = image;
    note.value = "";
    const flags = image?.flags.filter((flag, n) => !n || flag.reason !== "doubt") ?? [];
    const why = flags.map((flag) => reasons[flag.reason]).join(" · ");
    say(byId("why"), why || (image?.state === "open" ? texts.prediction : ""));
    byId("standing").textContent = image ? standing(image) : "";
    byId("said").replaceChildren(...(image?.history ?? []).map(said));
    fillStrip("copy", image?.copy ? [thumb(image.copy, titleOf(image.copy.label))] : []);
  },
});

byId("accept").onclick = (event) => bench.answer({ label: proposalOf(bench.image) }, event);
byId("skip").onclick = (event) => bench.answer({ kind: "skip" }, event);
byId("send-back").onclick = () => bench.answerWithComment({ kind: "return" });
