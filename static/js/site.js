// On every page: send what is unsaved, and show what still is.

import { discard, flush, outbox, refused, sendAgain, waiting } from "./outbox/send.js";
import { byId, element, fill, say, texts } from "./page.js";

const LISTED = 20;

const count = (some) => some.reduce((sum, entry) => sum + entry.images.length, 0);

function line({ images, what, refusal }) {
  const names = element("strong", {}, images.map((image) => image.path).join(", "));
  return element("li", {}, names, ` ${what} `, refusal ?? "");
}

function show() {
  const [unsaved, failed] = [waiting(), refused()];
  const total = count(unsaved) + count(failed);
  say(byId("saving"), total ? fill(texts.unsaved, { count: total }) : texts.saved ?? "");
  byId("saving").classList.toggle("behind", Boolean(outbox.trouble || failed.length));
  const trouble = unsaved.length && outbox.trouble;
  byId("unsent").hidden = !trouble;
  if (trouble) {
    byId("unsent-offline").hidden = trouble.status === 401;
    byId("unsent-signed-out").hidden = trouble.status !== 401;
    byId("unsent-list").replaceChildren(...unsaved.slice(-LISTED).map(line));
  }
  byId("refused").hidden = !failed.length;
  byId("refused-retry").hidden = failed.every((entry) => entry.final);
  byId("refused-list").replaceChildren(...failed.slice(0, LISTED).map(line));
}

// The server took the answer, but has something to say about it.
function tell({ detail: { reply, batch } }) {
  const images = batch.flatMap((entry) => entry.images);
  const lines = Array.isArray(reply)
    ? reply.flatMap(({ notice }, n) => (notice ? [{ images: [images[n]], what: notice }] : []))
    : batch[0].ifNone && !reply.images.length
      ? [{ images, what: batch[0].ifNone }]
      : [];
  if (!lines.length) return;
  byId("told").hidden = false;
  byId("told-list").prepend(...lines.slice(0, LISTED).map(line));
}

outbox.addEventListener("saved", tell);
byId("told-close").onclick = () => {
  byId("told").hidden = true;
  byId("told-list").replaceChildren();
};
outbox.addEventListener("change", show);
byId("refused-retry").onclick = () => sendAgain(refused());
byId("refused-discard").onclick = () => discard(refused());
show();
flush();
