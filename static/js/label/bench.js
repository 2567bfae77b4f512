// Working through a feed of images, one at a time: showing, answering and undoing.

import "../keys.js";
import "../viewer/guide.js";
import { answer, describe, earlierAction, meansAll, undo } from "../answers.js";
import { byId, fill, say, texts } from "../page.js";
import { pageOf, project, tab } from "../project.js";
import { classButtons, showChances } from "../viewer/choices.js";
import { askForComment } from "../viewer/comment.js";
import { showContext } from "../viewer/context.js";
import { comeBack, show } from "../viewer/stage.js";
import { Feed } from "./feed.js";

// So many answered images stay decoded, for a quick undo.
const KEPT_PICTURES = 10;
const DOUBLE_CLICK_MS = 250;

export class Bench {
  #done = [];
  #shown;
  #shownAt;
  #answeredAt = -Infinity;
  #undoing = false;

  // `render(image)` draws the page's own parts; `fields(image)` adds to each answer.
  constructor({ url, render, fields = () => ({}), earlier = {}, wantsNews = () => false }) {
    Object.assign(this, { render, fields, earlier });
    this.feed = new Feed({ url, onChange: () => this.#draw(), wantsNews });
    for (const button of classButtons) {
      button.onclick = (event) => this.answer({ label: button.dataset.label }, event);
    }
    byId("unusable").onclick = (event) => this.answer({ kind: "unusable" }, event);
    byId("undo").onclick = () => this.#undo();
    this.feed.refill();
  }

  get image() {
    return this.feed.current?.image;
  }

  answer(given, event) {
    // The second half of a double click would answer an image that nobody has seen.
    if (event?.detail > 1 && performance.now() - this.#answeredAt < DOUBLE_CLICK_MS) return;
    const item = this.feed.current;
    // A key pressed over another picture only brings this one back.
    if (!item?.ready || this.#undoing || comeBack()) return;
    const seconds = Math.round(performance.now() - this.#shownAt) / 1000;
    const clientId = answer([item.image], (image) => ({ ...this.fields(image), ...given, seconds }));
    this.#answeredAt = performance.now();
    this.#done.push({ item, clientId, given });
    const old = this.#done.at(-KEPT_PICTURES - 1);
    if (old) old.item = { image: old.item.image };
    say(byId("last"), fill(texts.last, { answer: describe(given) }));
    this.feed.advance();
  }

  async answerWithComment(given) {
    if (!this.image || comeBack()) return;
    const comment = await askForComment({ required: given.kind === "return" });
    if (comment !== null) this.answer({ ...given, comment });
  }

  async #undo() {
    if (this.#undoing) return;
    this.#undoing = true;
    try {
      const action = this.#done.pop() ?? (await this.#fetchEarlier());
      if (!action) return say(byId("last"), texts.nothingToUndo);
      if (action.images?.length > 1 && !meansAll(action.given)) return;
      undo(action.clientId, action.images ?? [action.item.image], tab);
      say(byId("last"), fill(texts.undone, { answer: describe(action.given) }));
      this.feed.putBack(action.item);
      this.feed.prepare(action.item);
    } catch (error) {
      say(byId("last"), error.message);
    } finally {
      this.#undoing = false;
    }
  }

  async #fetchEarlier() {
    const action = await earlierAction(this.earlier);
    if (!action) return null;
    const { images, client_id: clientId } = action;
    return { item: { image: images[0] }, images, clientId, given: action };
  }

  #draw() {
    const { current, loaded, items, trouble, classVersion } = this.feed;
    const item = current?.ready ? current : null;
    if (item !== this.#shown) {
      [this.#shown, this.#shownAt] = [item, performance.now()];
      show(item?.image, item?.broken ? null : item?.picture);
      showContext(item?.image);
      byId("path").hidden = !item;
      if (item) byId("path").href = pageOf(item.image.id);
    }
    const finished = loaded && !trouble && !current && !items.length;
    const messages = {
      finished,
      broken: item?.broken,
      "signed-out": !item && trouble?.status === 401,
      stalled: !item && trouble && trouble.status !== 401,
      loading: !item && !trouble && !finished,
    };
    for (const [id, on] of Object.entries(messages)) byId(id).hidden = !on;
    say(byId("stalled-cause"), trouble && !trouble.passing ? trouble.message : "");
    byId("classes-changed").hidden = !(classVersion > project.classVersion);
    for (const button of classButtons) button.disabled = !item || Boolean(item.broken);
    for (const button of document.querySelectorAll(".needs-image")) button.disabled = !item;
    showChances(item?.image.suggestion);
    this.render(item?.image, Boolean(item && !item.broken));
  }
}
