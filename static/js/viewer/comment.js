// Asking for a comment.

import { byId } from "../page.js";

const dialog = byId("comment-dialog");
const field = byId("comment");

// Resolves to the text, or to null if the person backs out.
export function askForComment({ required = false } = {}) {
  Object.assign(field, { required, value: byId("note")?.value ?? "" });
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      document.activeElement.blur();
      resolve(dialog.returnValue === "send" ? field.value : null);
    };
  });
}

field.addEventListener("keydown", (event) => {
  // An input method uses Enter to finish a word. Safari reports that only by the code 229.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  if (!field.required || field.value.trim()) dialog.close("send");
});

// The comment that goes with a reviewer's next decision, where the page has one.
byId("to-note")?.addEventListener("click", () => byId("note").focus());
byId("note")?.addEventListener("keydown", (event) => {
  if (!event.isComposing && ["Enter", "Escape"].includes(event.key)) event.target.blur();
});
