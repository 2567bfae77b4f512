// A page that has lost its server mustn't go on showing the last class as if it were now.

import { byId } from "../page.js";

const PATIENCE_MS = 15000;
const live = byId("live");
let heard = Date.now();

function check() {
  const lost = Date.now() - heard > PATIENCE_MS;
  live.hidden = lost;
  byId("not-live").hidden = !lost;
}

// After signing out, the reply is the login page.
live.addEventListener("htmx:beforeSwap", ({ detail }) => {
  detail.shouldSwap &&= detail.xhr.responseURL === new URL(live.getAttribute("hx-get"), location).href;
  if (detail.shouldSwap) heard = Date.now();
  check();
});
setInterval(check, 1000);
