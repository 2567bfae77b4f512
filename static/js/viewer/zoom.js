// Zooming and panning a frame within its stage: wheel, drag, pinch and double click.

const STEP = 1.5;

export class Zoom {
  scale = 1;
  x = 0;
  y = 0;
  #pointers = new Map();

  // `most()` is the largest scale; `onChange` hears of each move.
  constructor(stage, frame, { most, onChange }) {
    Object.assign(this, { stage, frame, most, onChange });
    const wheel = (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      this.by(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), event);
    };
    stage.addEventListener("wheel", wheel, { passive: false });
    frame.addEventListener("dblclick", (event) => this.by(this.scale > 1 ? 0 : STEP ** 2, event));
    frame.addEventListener("pointerdown", (event) => {
      event.preventDefault();
      frame.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, event);
    });
    frame.addEventListener("pointermove", (event) => this.#move(event));
    frame.addEventListener("lostpointercapture", (event) => this.#pointers.delete(event.pointerId));
  }

  in = () => this.by(STEP);
  out = () => this.by(1 / STEP);
  reset = () => this.scale === 1 || this.by(0);

  // The picture under `point` stays where it is.
  by(factor, point) {
    const box = this.stage.getBoundingClientRect();
    const x = point ? point.clientX - box.left - box.width / 2 : 0;
    const y = point ? point.clientY - box.top - box.height / 2 : 0;
    const scale = Math.min(Math.max(this.scale * factor, 1), this.most());
    const grown = scale / this.scale - 1;
    this.scale = scale;
    this.pan((this.x - x) * grown, (this.y - y) * grown);
  }

  pan(dx, dy) {
    const within = (value, size, room) => {
      const slack = Math.max(0, (size * this.scale - room) / 2);
      return Math.min(Math.max(value, -slack), slack);
    };
    this.x = within(this.x + dx, this.frame.offsetWidth, this.stage.clientWidth);
    this.y = within(this.y + dy, this.frame.offsetHeight, this.stage.clientHeight);
    this.frame.style.transform = `translate(${this.x}px, ${this.y}px) scale(${this.scale})`;
    this.frame.classList.toggle("zoomed", this.scale > 1);
    this.onChange();
  }

  #move(event) {
    const last = this.#pointers.get(event.pointerId);
    if (!last) return;
    this.#pointers.set(event.pointerId, event);
    const other = [...this.#pointers.values()].find((each) => each !== event);
    if (!other) return this.pan(event.clientX - last.clientX, event.clientY - last.clientY);
    const gap = (from) => Math.hypot(from.clientX - other.clientX, from.clientY - other.clientY);
    this.by(gap(event) / (gap(last) || 1), other);
  }
}
