// Practising on reviewed images.

import "./keys.js";
import "./viewer/guide.js";
import { get, post } from "./api.js";
import { byId, element, fill, texts } from "./page.js";
import { project, titleOf } from "./project.js";
import { classButtons } from "./viewer/choices.js";
import { comeBack, pictureOf, show, showFacts } from "./viewer/stage.js";

const address = `${project.api}practice/`;
const score = { right: 0, count: 0 };
let image;

const teach = (...parts) => byId("lesson").replaceChildren(...parts);
const notice = (tone, text) => element("p", { className: `notice ${tone}` }, text);
const failed = (error) => teach(notice("error", error.status ? error.message : texts.unreachable));

function allow({ answering, goingOn }) {
  for (const button of classButtons) button.disabled = !answering;
  byId("next").disabled = !goingOn;
}

function entryOf(key) {
  const entry = [...byId("guide").querySelectorAll("article")].find((each) => each.dataset.label === key);
  return entry ? [entry.cloneNode(true)] : [];
}

async function next() {
  allow({});
  try {
    ({ image } = await get(address));
  } catch (error) {
    allow({ goingOn: true });
    return failed(error);
  }
  teach();
  show(image, image && pictureOf(image));
  byId("finished").hidden = Boolean(image);
  allow({ answering: image });
}

async function answer(label) {
  if (comeBack()) return;
  allow({});
  try {
    const lesson = await post(address, { image: image.id, label });
    showFacts({ ...image, hides_path: false });
    score.count += 1;
    score.right += lesson.right;
    byId("score").textContent = fill(texts.score, score);
    const verdict = fill(lesson.right ? texts.right : texts.wrong, { name: titleOf(lesson.label) });
    teach(
      notice(lesson.right ? "success" : "warning", verdict),
      element("p", { className: "comment", hidden: !lesson.comment }, lesson.comment),
      ...entryOf(lesson.label),
      ...(lesson.right ? [] : entryOf(label)),
    );
    allow({ goingOn: true });
  } catch (error) {
    failed(error);
    allow({ answering: true, goingOn: true });
  }
}

for (const button of classButtons) button.onclick = () => answer(button.dataset.label);
byId("next").onclick = next;
next();
