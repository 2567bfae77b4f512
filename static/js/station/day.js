// Scrubbing through a day's frames, and labelling a stretch of them at once.

import { get, newId } from "../api.js";
import { undo } from "../answers.js";
import { outbox, send } from "../outbox/send.js";
import { byId, fill, texts } from "../page.js";
import { pageOf, percent, titleOf } from "../project.js";

const REDRAWN = ["day-drawing", "month-drawing", "calendar-drawing", "tables"];
const LEAST_DRAG = 4;

const { url, zone, ...bounds } = byId("day").dataset;
const [start, end] = [bounds.start * 1000, bounds.end * 1000];
const [lane, scrub] = [byId("lane"), byId("scrub")];
const clock = new Intl.DateTimeFormat("en-GB", { timeZone: zone, timeStyle: "medium" });
const buttons = byId("stretch-classes").querySelectorAll("button");
const actions = [];
let frames = [];
let stretch; // Its two ends, as times in either order.
let pressedAt;
let showsTestPredictions = false;

const place = (time) => `${(100 * (time - start)) / (end - start)}%`;
const current = () => frames[scrub.value];

function chosen() {
  if (!stretch) return [];
  return frames.filter(({ at }) => at >= Math.min(...stretch) && at <= Math.max(...stretch));
}

function show() {
  const frame = current();
  byId("scrubbing").hidden = byId("cursor").hidden = !frame;
  byId("no-frames").hidden = Boolean(frame);
  if (!frame) return;
  const said = fill(frame.hidden ? texts.hiddenPrediction : texts[frame.by], { name: titleOf(frame.label), share: percent(frame.confidence) });
  byId("frame").src = frame.url;
  byId("frame-link").href = pageOf(frame.id);
  byId("frame-facts").textContent = `${clock.format(frame.at)} · ${said}`;
  byId("cursor").style.left = place(frame.at);
  const some = chosen();
  byId("stretch").hidden = !some.length;
  for (const button of buttons) button.disabled = !some.length;
  byId("undo").disabled = !actions.length;
  byId("stretch-facts").textContent = "";
  if (!some.length) return;
  const [first, last] = [some[0].at, some.at(-1).at];
  Object.assign(byId("stretch").style, { left: place(first), width: place(start + last - first) });
  const facts = { first: clock.format(first), last: clock.format(last), count: some.length };
  byId("stretch-facts").textContent = fill(texts.stretch, facts);
}

async function load() {
  const [since, until] = [start, end - 1].map((time) => new Date(time).toISOString());
  const first = !frames.length;
  const query = new URLSearchParams({ since, until, hide_test_predictions: !showsTestPredictions });
  frames = (await get(`${url}?${query}`)).map((frame) => ({ ...frame, at: Date.parse(frame.time) }));
  byId("test-predictions").hidden = !frames.some((frame) => frame.hidden);
  scrub.max = Math.max(frames.length - 1, 0);
  if (first) scrub.value = frames.length >> 1;
  show();
}

async function redraw() {
  const text = await (await fetch(location)).text();
  const fresh = new DOMParser().parseFromString(text, "text/html");
  for (const id of REDRAWN) byId(id).replaceWith(fresh.getElementById(id) ?? byId(id));
}

function pointAt({ clientX }) {
  const { left, width } = lane.getBoundingClientRect();
  const time = start + ((clientX - left) / width) * (end - start);
  const distances = frames.map(({ at }) => Math.abs(at - time));
  scrub.value = distances.reduce((best, each, n) => (each < distances[best] ? n : best), 0);
  return time;
}

lane.onpointerdown = (event) => {
  lane.setPointerCapture(event.pointerId);
  pressedAt = { x: event.clientX, time: pointAt(event) };
  stretch = null;
  show();
};
lane.onpointermove = (event) => {
  if (!pressedAt && stretch) return;
  const time = pointAt(event);
  if (pressedAt && Math.abs(event.clientX - pressedAt.x) > LEAST_DRAG) stretch = [pressedAt.time, time];
  show();
};
lane.onlostpointercapture = () => (pressedAt = null);
scrub.oninput = show;
byId("show-test-predictions").onclick = () => {
  showsTestPredictions = true;
  load();
};
for (const [id, side] of [["mark-start", 0], ["mark-end", 1]]) {
  byId(id).onclick = () => {
    stretch ??= [current().at, current().at];
    stretch[side] = current().at;
    show();
  };
}

for (const button of buttons) {
  button.onclick = () => {
    const some = chosen();
    const body = { since: some[0].time, until: some.at(-1).time, label: button.dataset.label ?? null, client_id: newId() };
    const images = [{ id: some[0].id, path: byId("stretch-facts").textContent }];
    send({ url, body, images, what: button.textContent.trim() });
    actions.push([body.client_id, images]);
    stretch = null;
    show();
  };
}
byId("undo").onclick = () => {
  undo(...actions.pop());
  show();
};
outbox.addEventListener("saved", () => Promise.allSettled([load(), redraw()]));
load();
