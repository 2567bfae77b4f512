// Sending answers behind the scenes, in order, until each is acknowledged.
// An entry is {url, body, images: [{id, path}]}. A body that is a list holds one answer an image.

import { post } from "../api.js";
import { drop, entries, keep, nextStamp } from "./store.js";

const RETRY_MS = 1500;
const BATCH = 500;

// It emits "change", and "saved" with the entries and the server's reply as its detail.
export const outbox = Object.assign(new EventTarget(), { trouble: null });
let sending, retry;

const emit = (name, detail) => outbox.dispatchEvent(new CustomEvent(name, { detail }));
export const waiting = () => entries().filter((entry) => !entry.refusal);
export const refused = () => entries().filter((entry) => entry.refusal);

export function send(entry) {
  keep({ ...entry, stamp: nextStamp() });
  emit("change");
  flush();
}

// Resolves to whether everything has been sent.
export function flush() {
  clearTimeout(retry);
  sending ??= sendAll().then((done) => {
    sending = null;
    if (!done) retry = setTimeout(flush, RETRY_MS);
    return done && waiting().length ? flush() : done;
  });
  return sending;
}

export function discard(some) {
  some.forEach(drop);
  emit("change");
}

export function sendAgain(some) {
  for (const entry of some) keep({ ...entry, refusal: null });
  emit("change");
  return flush();
}

function firstBatch(most) {
  const [first, ...others] = waiting();
  if (!Array.isArray(first?.body)) return first && { batch: [first], body: first.body };
  const [batch, body] = [[first], [...first.body]];
  for (const entry of others) {
    if (entry.url !== first.url || body.length + entry.body.length > most) break;
    batch.push(entry);
    body.push(...entry.body);
  }
  return { batch, body };
}

async function sendAll() {
  outbox.trouble = await (async () => {
    for (let most = BATCH, next; (next = firstBatch(most)); emit("change")) {
      try {
        const reply = await post(next.batch[0].url, next.body);
        next.batch.forEach(drop);
        outbox.trouble = null;
        emit("saved", { reply, batch: next.batch });
      } catch (error) {
        if (error.passing || error.status === 401) return error;
        // The server takes all of a list or none, so the answer at fault must be singled out.
        most = 0;
        if (next.batch.length === 1) setAside(next.batch[0], error.message, error.status);
      }
    }
    return null;
  })();
  emit("change");
  return !outbox.trouble;
}

function setAside(entry, refusal, status) {
  // After a conflict the image has a newer answer, and sending this again could never succeed.
  if (!(entry.body.length > 1)) return keep({ ...entry, refusal, final: status === 409 });
  entry.body.forEach((answer, n) =>
    keep({ ...entry, key: `${entry.key}.${n}`, body: [answer], images: [entry.images[n]] }),
  );
  drop(entry);
}

addEventListener("online", flush);
addEventListener("storage", () => emit("change"));
addEventListener("visibilitychange", () => document.hidden || flush());
addEventListener("pagehide", () => {
  // A last try. The entries stay until a later page hears that they arrived.
  const next = firstBatch(100);
  if (next) post(next.batch[0].url, next.body, { keepalive: true }).catch(() => {});
});
