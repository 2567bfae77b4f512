// One image's own page.

import "./keys.js";
import { answer, undo } from "./answers.js";
import { flush } from "./outbox/send.js";
import { byId, pageData } from "./page.js";
import { classButtons, showChances } from "./viewer/choices.js";
import { showContext } from "./viewer/context.js";
import { comeBack, pictureOf, show } from "./viewer/stage.js";

const image = pageData("card");
const picture = pictureOf(image);
picture.onerror = () => {
  show(image, null);
  byId("broken").hidden = false;
};
show(image, picture);
showChances(image.suggestion);
showContext(image);

// It stays for a message that the person should read first.
const reload = () => byId("told").hidden && location.reload();

async function give(given) {
  if (comeBack()) return;
  answer([image], () => ({ ...given, review: "review" in byId("answers").dataset }));
  if (await flush()) reload();
}

for (const button of classButtons) button.onclick = () => give({ label: button.dataset.label });
byId("unusable").onclick = () => give({ kind: "unusable" });
byId("undo").onclick = async ({ currentTarget }) => {
  undo(currentTarget.dataset.action, [image]);
  if (await flush()) reload();
};
