// Trying a picture.

import { post } from "./api.js";
import { onDrop } from "./dropped.js";
import { explain, forget, PATIENCE_MS, showBars } from "./explanation.js";
import { byId, say, texts } from "./page.js";
import { project, titleOf } from "./project.js";

let latest;

async function classify(files) {
  if (!files.length) return;
  const mine = (latest = {});
  byId("result").hidden = true;
  forget();
  say(byId("try-error"), files.length > 1 ? texts.onlyOne : "");
  byId("working").hidden = files.length > 1;
  if (files.length > 1) return;
  const form = new FormData();
  form.append("paths", files[0].name);
  if (byId("source")?.value) form.append("source", byId("source").value);
  form.append("files", files[0], "file");
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const tried = await post(`${project.api}predict/`, form, { signal }).catch((error) => ({ error }));
  if (latest !== mine) return;
  byId("working").hidden = true;
  if (tried.error) return say(byId("try-error"), tried.error.status ? tried.error.message : texts.unreachable);
  // The file itself is sharper, where the browser can show it.
  const picture = Object.assign(byId("tried"), { alt: tried.path });
  URL.revokeObjectURL(picture.src);
  picture.onerror = () => Object.assign(picture, { onerror: null, src: tried.thumbnail });
  picture.src = URL.createObjectURL(files[0]);
  byId("verdict").textContent = titleOf(tried.label);
  byId("unfamiliar").hidden = !tried.unfamiliar;
  showBars(tried.top);
  byId("result").hidden = false;
  explain((query, options) => post(`${project.api}explain/?${query}`, form, options));
}

byId("picture").addEventListener("change", ({ target }) => {
  classify([...target.files]);
  target.value = "";
});
addEventListener("paste", (event) => classify([...event.clipboardData.files]));
onDrop(byId("try"), (transfer) => classify([...transfer.files]));
