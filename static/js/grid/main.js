// Labelling many images at once.

import "../filters.js";
import "./size.js";
import { answer, describe, earlierAction, meansAll, named, undo } from "../answers.js";
import { flush, outbox, refused, send, waiting } from "../outbox/send.js";
import { byId, fill, say, sleep, texts } from "../page.js";
import { project, tab } from "../project.js";
import { hold } from "./hold.js";
import { boxes, choose, chosen } from "./selection.js";
import { imageOf, isAnswered, isNew, list, mark, stateOf, tileOf } from "./tiles.js";

// Confirming waits for the pictures, and this much longer, so that none goes unseen.
const LOOK_MS = 400;
const MAX_LEFT_OUT = 400;

const done = [];
let armed = false;

function give(some, givenFor) {
  // Among other images' labels, an answer to a test image wouldn't be blind.
  const allowed = some.filter((box) => !("blind" in stateOf(box) && isNew(box)));
  say(byId("last"), allowed.length < some.length ? texts.blindLeftOut : "");
  if (!allowed.length) return;
  const images = allowed.map(imageOf);
  const clientId = answer(images, (image) => ({
    comment: byId("note")?.value,
    ...givenFor(image),
    bulk: true,
    review: "judging" in list.dataset || ("reviews" in list.dataset && !isNew(image.box)),
  }));
  if (byId("note")) byId("note").value = "";
  const before = images.map((image) => mark(image.box, describe(givenFor(image))));
  done.push({ clientId, images, before });
  if (allowed.length === some.length) say(byId("last"), fill(texts.answered, { count: some.length }));
  choose(some, false);
}

async function undoLast() {
  const action = done.pop();
  if (action) {
    undo(action.clientId, action.images, tab);
    action.images.forEach((image, n) => mark(image.box, action.before[n]));
    choose(boxes, false);
    choose(action.images.map((image) => image.box), true);
    return say(byId("last"), fill(texts.undoneMany, { count: action.images.length }));
  }
  byId("undo").disabled = true;
  try {
    const earlier = await earlierAction({ bulk: true });
    if (!earlier) return say(byId("last"), texts.nothingToUndo);
    if (!meansAll(earlier)) return;
    undo(earlier.client_id, earlier.images);
    if (await flush()) location.reload();
  } catch (error) {
    say(byId("last"), error.message);
  } finally {
    byId("undo").disabled = false;
  }
}

// Enter confirms only what a tile says: its suggestion or, in review, its label.
const suggested = () => chosen().filter((box) => stateOf(box).proposal && !isAnswered(box));

// Answered images drop out of such a view, and the model reorders the rest as it learns. So the
// next page is the first again, without the images that were left unanswered here.
function goOn() {
  if (!("drains" in list.dataset)) return byId("next").click();
  const filters = new URLSearchParams(location.search);
  const left = boxes.filter((box) => !isAnswered(box)).map((box) => box.value);
  const without = [...(filters.get("without")?.split(",") ?? []), ...left].slice(-MAX_LEFT_OUT);
  filters.delete("cursor");
  if (without.length) filters.set("without", without.join());
  location.assign(`?${filters}`);
}

function refresh() {
  const count = chosen().length;
  byId("count").textContent = fill(texts.chosen, { count });
  for (const button of document.querySelectorAll(".needs-choice")) button.disabled = !count;
  // One key confirms the page, and then goes on to the next.
  const finished = !count && done.length > 0 && Boolean(byId("next"));
  byId("confirm-text").textContent = finished ? texts.goOn : fill(texts.confirm, { count: suggested().length });
  byId("confirm").disabled = !finished && !(armed && suggested().length);
}

byId("confirm").onclick = async () => {
  if (chosen().length) return give(suggested(), (image) => ({ label: stateOf(image.box).proposal }));
  await flush();
  if (!waiting().length) goOn();
};
for (const button of byId("classes").querySelectorAll("button")) {
  button.classList.add("needs-choice");
  button.onclick = () => give(chosen(), () => ({ label: button.dataset.label }));
}
byId("unusable").onclick = () => give(chosen(), () => ({ kind: "unusable" }));
byId("undo").onclick = undoLast;
if (byId("send-back")) {
  const { askForComment } = await import("../viewer/comment.js");
  byId("send-back").onclick = async () => {
    const comment = await askForComment({ required: true });
    if (comment) give(chosen(), () => ({ kind: "return", comment }));
  };
}
byId("queue-again")?.addEventListener("click", async () => {
  const images = named(chosen().map(imageOf));
  const body = { images: images.map((image) => image.id) };
  send({ url: `${project.api}queue-again/`, body, images, what: texts.queueAgain });
  if (await flush()) location.reload();
});
byId("next")?.addEventListener("click", async (event) => {
  if (!done.length || !("drains" in list.dataset)) return;
  event.preventDefault();
  if (await flush()) goOn();
});
list.addEventListener("change", refresh);
outbox.addEventListener("change", () => {
  const ids = new Set(refused().flatMap((entry) => entry.images.map((image) => image.id)));
  for (const box of boxes) if (ids.has(Number(box.value)) && isAnswered(box)) mark(box, texts.notSaved);
});

// A page of one suggestion starts with all chosen.
const proposed = "confirming" in list.dataset ? boxes.filter((box) => stateOf(box).proposal) : [];
const wanted = "judging" in list.dataset && "drains" in list.dataset ? boxes : proposed;
choose(proposed, true);
const seen = boxes.map((box) =>
  tileOf(box).querySelector("img").decode().catch(() => choose([box], false)),
);
await Promise.all([...seen, wanted.length && hold(wanted)]);
await sleep(LOOK_MS);
armed = true;
refresh();
