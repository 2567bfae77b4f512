// The outline of a source's region, over a frame.

export function outline(box, region) {
  box.hidden = !region;
  if (!region) return;
  const { top, right, bottom, left, shape } = region;
  box.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${share * 100}%`).join(" ");
  box.classList.toggle("circle", shape === "circle");
}
