// Uploading any number of files in batches, with progress and a reason for each refusal.

import { get, post } from "./api.js";
import { chosenFiles, droppedFiles, onDrop } from "./dropped.js";
import { byId, element, fill, say, sleep } from "./page.js";

const BATCH_FILES = 50;
const BATCH_BYTES = 16 * 2 ** 20;
const MAX_FILE_BYTES = 2 ** 30;
// These hold many pictures, so a worker reads them while the page only watches.
const HOLDERS = /\.(zip|tar|tgz|tbz2?|txz|tar\.\w+|mp4|m4v|mov|mkv|webm|avi|mpe?g|m2ts|mts|ts|flv|wmv|asf)$/i;
// The server reads the headers of this many files, for times that the names don't give.
const SAMPLE_FILES = 64;
const HEADER_BYTES = 2 ** 16;
const MAX_SIBLINGS = 100;
const POLL_MS = 500;
const RETRY_MS = 2000;
const TRIES_AFTER_SERVER_ERROR = 3;

const panel = byId("upload");
const error = byId("upload-error");
const texts = error.dataset;
let waiting = [];
let tally;
let sending = false; // Leaving the page would lose files.
let upload; // The AbortController of the upload under way.

function add(files) {
  if (!upload) {
    tally = { total: 0, done: 0, added: 0, duplicate: 0, skipped: 0, refused: 0, thinned: 0 };
    byId("upload-reports").replaceChildren();
    byId("upload-refused").replaceChildren();
    say(byId("upload-split-result"), "");
  }
  // The files of one drop are one upload, with one split and one report.
  const drop = { files: files.filter(({ path }) => !HOLDERS.test(path)) };
  drop.archives = files.map(({ path }) => path).filter((path) => HOLDERS.test(path)).slice(0, MAX_SIBLINGS);
  waiting = files.map((file) => ({ ...file, drop })).reverse().concat(waiting);
  tally.total += files.length;
  if (!upload) run();
}

async function run() {
  upload = new AbortController();
  const origin = Object.fromEntries(["source", "timezone", "every"].map((id) => [id, byId(id).value]));
  origin.split = panel.querySelector("[name=split]").value;
  const handedOver = [];
  say(error, "");
  try {
    while (waiting.length) {
      sending = true;
      show();
      if (HOLDERS.test(waiting.at(-1).path)) await handOver(waiting.pop(), origin, handedOver);
      else await sendNextBatch(origin);
      document.body.dispatchEvent(new Event("uploaded"));
      sending = false;
      while (!waiting.length && handedOver.length) await follow(handedOver);
    }
  } catch (failure) {
    if (upload.signal.aborted) {
      await Promise.allSettled(handedOver.map(({ id }) => post(`${panel.dataset.imports}${id}/cancel/`)));
    }
    const signedOut = failure.status === 401;
    say(error, upload.signal.aborted ? "" : signedOut ? texts.signedOut : failure.message);
  }
  waiting = [];
  upload = null;
  show();
}

function addSplitTable(form) {
  const [table] = panel.querySelector("[name=split_table]").files;
  if (table) form.append("split_table", table);
  return form;
}

// Have the server decide the split from all the files of a drop, before the first is added.
async function planUpload({ files }, origin) {
  const step = Math.ceil(files.length / SAMPLE_FILES);
  const headers = await Promise.allSettled(
    files
      .filter((_file, index) => index % step === 0)
      .map(async ({ path, read }) => {
        const header = (await read()).slice(0, HEADER_BYTES);
        return { path, content: new Blob([await header.arrayBuffer()]) };
      }),
  );
  const form = addSplitTable(formOf(origin, headers.flatMap(({ value }) => value ?? [])));
  form.append("listing", new Blob([files.map(({ path }) => path).join("\n")]), "listing");
  const { began, report } = await insist((signal) => post(panel.dataset.plan, form, { signal }));
  link(report, byId("upload-reports").dataset.text);
  return began;
}

function showSplit(split) {
  if (!split) return;
  const { random, supplied, warning } = byId("upload-split-result").dataset;
  const hasWarning = ["ignored_directory", "unlisted", "conflicts", "unmatched_rows", "shared_days", "near_duplicates"].some((name) => split[name]);
  const summary = fill(split.method === "random" ? random : supplied, split);
  say(byId("upload-split-result"), hasWarning ? `${summary} ${warning}` : summary);
}

async function nextBatch(drop) {
  const batch = [];
  for (let bytes = 0; waiting.length && batch.length < BATCH_FILES && bytes < BATCH_BYTES; ) {
    if (HOLDERS.test(waiting.at(-1).path) || waiting.at(-1).drop !== drop) break;
    const { path, read } = waiting.pop();
    try {
      const file = await read();
      if (file.size > MAX_FILE_BYTES) {
        count({ path, status: "refused", reason: texts.tooLarge });
        continue;
      }
      // Reading it here keeps one unreadable file from looking like a network failure.
      batch.push({ path, content: new Blob([await file.arrayBuffer()]) });
      bytes += file.size;
    } catch {
      count({ path, status: "refused", reason: texts.unreadable });
    }
  }
  return batch;
}

function formOf(fields, batch) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  for (const { path, content } of batch) {
    form.append("paths", path);
    form.append("files", content, "file");
  }
  return form;
}

async function sendNextBatch(origin) {
  const { drop } = waiting.at(-1);
  drop.began ??= await planUpload(drop, origin);
  const batch = await nextBatch(drop);
  if (!batch.length) return;
  const form = formOf({ ...origin, began: drop.began }, batch);
  const { files, split } = await insist((signal) => post(panel.dataset.url, form, { signal }));
  showSplit(split);
  tally.total += files.length - batch.length;
  files.forEach(count);
}

async function handOver({ path, read, drop }, { source, timezone, every, split }, handedOver) {
  let content;
  try {
    content = await read();
    await content.slice(0, 1).arrayBuffer();
  } catch {
    return count({ path, status: "refused", reason: texts.unreadable });
  }
  const options = JSON.stringify({ timezone, every, split, siblings: drop.archives });
  const form = addSplitTable(formOf({ kind: "images", apply: true, source, options }, [{ path, content }]));
  try {
    const { id } = await insist((signal) => post(panel.dataset.imports, form, { signal }));
    handedOver.push({ id, path, done: 0, total: 1, tally: {} });
  } catch (failure) {
    if (failure.status !== 413) throw failure;
    count({ path, status: "refused", reason: texts.tooLong });
  }
}

// Add to the tally what the worker has done with the first of them since the last look.
async function follow(handedOver) {
  const [seen] = handedOver;
  const address = `${panel.dataset.imports}${seen.id}/`;
  const now = await insist(() => get(address));
  const total = now.active ? Math.max(now.total, now.done, 1) : now.done + Boolean(now.error);
  for (const [status, n] of Object.entries(now.tally)) tally[status] += n - (seen.tally[status] ?? 0);
  tally.done += now.done - seen.done;
  tally.total += total - seen.total;
  Object.assign(seen, { done: now.done, total, tally: now.tally });
  show();
  if (now.active) {
    await sleep(POLL_MS);
    return upload.signal.throwIfAborted();
  }
  handedOver.shift();
  link(seen.id, seen.path);
  if (!now.error) showSplit(now.preview.split);
  if (now.error) count({ path: seen.path, status: "refused", reason: now.error });
  if (now.tally.refused) (await insist(() => get(`${address}report/?status=refused`))).forEach(list);
}

function link(id, text) {
  byId("upload-reports").append(element("a", { href: `${panel.dataset.reports}${id}/` }, text));
}

async function insist(ask) {
  for (let tries = 1; ; tries++) {
    try {
      const reply = await ask(upload.signal);
      say(error, "");
      return reply;
    } catch (failure) {
      const hopeless = failure.status && tries >= TRIES_AFTER_SERVER_ERROR;
      if (!failure.passing || hopeless || upload.signal.aborted) throw failure;
      say(error, texts.offline);
      await sleep(RETRY_MS);
    }
  }
}

function count({ path, status, reason }) {
  tally.done += 1;
  tally[status] += 1;
  if (status === "refused") list({ path, reason });
}

function list({ path, reason }) {
  byId("upload-refused").append(element("li", {}, element("strong", {}, path), " ", reason));
}

function show() {
  byId("upload-report").hidden = false;
  byId("upload-cancel").hidden = !upload;
  Object.assign(panel.querySelector("progress"), { max: tally.total || 1, value: tally.done });
  const { text, thinned } = byId("upload-tally").dataset;
  say(byId("upload-tally"), fill(tally.thinned ? `${text} ${thinned}` : text, tally));
}

for (const input of [byId("choose-folder"), byId("choose-files")]) {
  input.addEventListener("change", () => {
    add(chosenFiles(input));
    input.value = "";
  });
}
byId("upload-cancel").addEventListener("click", () => upload?.abort());
onDrop(panel, async (transfer) => add(await droppedFiles(transfer)));
addEventListener("beforeunload", (event) => upload && sending && event.preventDefault());
