// Requests that the server hasn't acknowledged. They outlive the tab, and any tab can send them.
// Each has a storage key of its own, so two tabs never write over each other.

import { newId } from "../api.js";

// The account's age tells it from one with the same id in an earlier database at this address.
const PREFIX = `skysite.outbox.${document.body.dataset.user}.${document.body.dataset.joined}.`;
// For when the browser's storage is full or switched off.
const inMemory = new Map();
let lastStamp = 0;

function stored() {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    return keys.map((key) => JSON.parse(localStorage.getItem(key))).filter(Boolean);
  } catch {
    return [];
  }
}

export function entries() {
  const all = [...stored().filter(({ key }) => !inMemory.has(key)), ...inMemory.values()];
  return all.sort((a, b) => a.stamp - b.stamp || (a.key < b.key ? -1 : 1));
}

// Later than everything that waits, even if the clock was set back.
export function nextStamp() {
  lastStamp = Math.max(Date.now(), lastStamp + 1, (entries().at(-1)?.stamp ?? 0) + 1);
  return lastStamp;
}

export function keep(entry) {
  entry.key ??= PREFIX + newId();
  try {
    localStorage.setItem(entry.key, JSON.stringify(entry));
    inMemory.delete(entry.key);
  } catch {
    inMemory.set(entry.key, entry);
  }
}

export function drop({ key }) {
  inMemory.delete(key);
  try {
    localStorage.removeItem(key);
  } catch {
    // It was never there.
  }
}

addEventListener("beforeunload", (event) => inMemory.size && event.preventDefault());
