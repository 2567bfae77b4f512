// Filters live in the address. Empty ones are left out of it.

import { byId } from "./page.js";

const form = byId("filters");

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const given = [...new FormData(form)].filter(([, value]) => value);
  location.search = new URLSearchParams(given);
});
// A list opened with the mouse applies at once. The keyboard steps through its values first.
let byPointer = false;
form.addEventListener("pointerdown", () => (byPointer = true));
form.addEventListener("keydown", () => (byPointer = false));
form.addEventListener("change", ({ target }) => {
  if (byPointer && target.matches("select")) form.requestSubmit();
});
