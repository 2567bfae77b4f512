// The images that this tab holds: leased, fetched and decoded before they are needed.

import { post } from "../api.js";
import { outbox, waiting } from "../outbox/send.js";
import { sleep } from "../page.js";
import { project, releaseOnLeaving, tab } from "../project.js";
import { pictureOf } from "../viewer/stage.js";

// Few, so that the model's newest choices come soon, plus as many as the last seconds used.
const AHEAD = 8;
const MOST = 30;
const PACE_MS = 3000;
// With enough images in hand, their suggestions are fetched again at most this often.
const FRESH_MS = 1000;
// A picture that takes longer than this to load is overtaken by those behind it.
const PATIENCE_MS = 400;
const TICK_MS = 2000;
// A page that was left open gives its images up in the end.
const ABANDONED_MS = 30 * 60 * 1000;

export class Feed {
  // Each is {image, picture, ready, broken}. The one on screen is `current`, and not in the list.
  items = [];
  current = null;
  loaded = false;
  trouble = null;
  #answeredAt = [];
  #touched = new Set();
  #askedAt = 0;
  #activeAt = Date.now();
  #busy = false;
  #again = false;

  constructor({ url, onChange, wantsNews }) {
    Object.assign(this, { url, onChange, wantsNews });
    outbox.addEventListener("saved", () => {
      if (this.items.length < AHEAD || Date.now() - this.#askedAt > FRESH_MS) this.refill();
    });
    setInterval(() => {
      const due = Date.now() - this.#askedAt > (project.leaseSeconds * 1000) / 3;
      const eager = !document.hidden && (!this.current || this.trouble || wantsNews());
      if ((due || eager) && Date.now() - this.#activeAt < ABANDONED_MS) this.refill();
    }, TICK_MS);
    for (const name of ["pointermove", "keydown", "focus"]) {
      addEventListener(name, () => (this.#activeAt = Date.now()));
    }
    releaseOnLeaving(() => this.#held().map((item) => item.image.id));
    addEventListener("pageshow", (event) => event.persisted && this.refill());
  }

  // The current image has had its answer.
  advance() {
    this.#touched.add(this.current.image.id);
    this.#answeredAt = [...this.#answeredAt.slice(-MOST), Date.now()];
    this.current = null;
    this.#settle();
    if (this.items.length < AHEAD) this.refill();
  }

  // Put an image back on screen, ahead of the current one.
  putBack(item) {
    this.#touched.add(item.image.id);
    this.items = this.#held().filter((each) => each.image.id !== item.image.id);
    this.current = item;
    this.onChange();
  }

  async prepare(item) {
    while (!item.ready && !item.dropped) {
      item.picture = pictureOf(item.image);
      try {
        await item.picture.decode();
        item.ready = true;
      } catch {
        // Only the server's own word makes it broken. Anything else will pass.
        const status = await fetch(item.image.url).then((reply) => reply.status, () => 0);
        item.misses = status === 200 ? (item.misses ?? 0) + 1 : 0;
        item.ready = item.broken = status === 404 || item.misses > 2;
        if (!item.ready) await sleep(TICK_MS / 2);
      }
    }
    this.#settle();
    return item;
  }

  async refill() {
    if (this.#busy) return (this.#again = true);
    this.#busy = true;
    do {
      this.#again = false;
      await this.#ask();
    } while (this.#again && !this.trouble);
    this.#busy = false;
  }

  async #ask() {
    // The server's answer says nothing true of images that it hasn't yet heard about from us.
    this.#touched = new Set(waiting().flatMap((entry) => entry.images.map((image) => image.id)));
    const pace = this.#answeredAt.filter((time) => time > Date.now() - PACE_MS).length;
    const wanted = Math.max(Math.min(AHEAD + pace, MOST), this.#held().length);
    try {
      const reply = await post(this.url, { tab, count: Math.min(wanted + this.#touched.size, 100) });
      this.#merge(reply.images);
      Object.assign(this, { loaded: true, trouble: null, classVersion: reply.class_version });
      this.#askedAt = Date.now();
    } catch (error) {
      this.trouble = error;
    }
    this.#settle();
  }

  #merge(images) {
    const fresh = new Map(images.map((image) => [image.id, image]));
    for (const item of this.#held()) {
      const image = fresh.get(item.image.id);
      fresh.delete(item.image.id);
      // Nothing changes under the eyes of someone who is about to answer, unless they wait for it.
      const onScreen = item === this.current;
      if (image && (!onScreen || this.wantsNews())) item.image = image;
      item.dropped = !image && !onScreen && !this.#touched.has(item.image.id);
    }
    this.items = this.items.filter((item) => !item.dropped);
    for (const image of fresh.values()) {
      if (this.#touched.has(image.id)) continue;
      const item = { image, awaited: true };
      this.items.push(item);
      this.prepare(item);
      sleep(PATIENCE_MS).then(() => {
        item.awaited = false;
        if (!this.current) this.#settle();
      });
    }
  }

  #held() {
    return this.current ? [this.current, ...this.items] : this.items;
  }

  #settle() {
    const place = this.current ? -1 : this.items.findIndex((item) => item.ready || item.awaited);
    if (this.items[place]?.ready) [this.current] = this.items.splice(place, 1);
    this.onChange();
  }
}
