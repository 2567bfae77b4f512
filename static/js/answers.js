// What every labelling screen does: answer, and undo.

import { get, newId } from "./api.js";
import { discard, flush, refused, send } from "./outbox/send.js";
import { fill, texts } from "./page.js";
import { getImageTitle, project, titleOf } from "./project.js";

export const describe = ({ label, kind }) => (label ? titleOf(label) : texts[kind]);

export const named = (images) => images.map((image) => ({ id: image.id, path: getImageTitle(image) }));

// One action: `fieldsOf(image)` is the answer for each image. Returns the id that undoes it.
export function answer(images, fieldsOf) {
  const clientId = newId();
  const body = images.map((image) => {
    const { label, confidence, unfamiliar } = image.suggestion ?? {};
    const shown = label && !unfamiliar ? { label, confidence } : null;
    return { image: image.id, client_id: clientId, shown, as_of: image.as_of, ...fieldsOf(image) };
  });
  send({ url: `${project.api}annotations/`, body, images: named(images), what: describe(body[0]) });
  return clientId;
}

export function undo(clientId, images, tab) {
  discard(refused().filter((entry) => entry.body[0]?.client_id === clientId));
  const entry = { url: `${project.api}undo/`, body: { client_id: clientId, tab }, what: texts.undo };
  send({ ...entry, images: named(images), ifNone: texts.undoneBefore });
}

// For undoing further back than this page remembers. Null when there is nothing left.
export async function earlierAction(which) {
  if (!(await flush())) throw new Error(texts.undoOffline);
  try {
    return (await get(`${project.api}undo/?${new URLSearchParams(which)}`)).action;
  } catch {
    throw new Error(texts.undoOffline);
  }
}

// Such an action's images aren't in view, so the person can't see what would go.
export const meansAll = (action) =>
  confirm(fill(texts.undoMany, { count: action.images.length, answer: describe(action) }));
