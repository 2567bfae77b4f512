// Keyboard shortcuts: a key clicks the enabled control that names it in data-key.

// By the key's place, for when an input method or a layout reports no ASCII character.
const BY_PLACE = { NumpadEnter: "Enter", Slash: "?", Comma: ",", Period: "." };
// Two keys that go down this close together were one slip of a finger.
const SLIP_MS = 60;
let held;

// Digits go by their place on the keyboard, since a French layout puts "&é" there unshifted.
// Letters go by what is printed on the key. An input method, or a layout without Latin letters,
// reports no letter, and then the key's place decides.
function keyOf(event) {
  if (event.ctrlKey || event.metaKey) {
    return event.key === "z" && !event.shiftKey && !event.altKey ? "Backspace" : "";
  }
  if (event.altKey || (event.shiftKey && event.code.startsWith("Arrow"))) return "";
  const digit = event.code.match(/^Digit(\d)$/);
  if (digit) return digit[1];
  if (/^[!-~]$/.test(event.key)) return event.key.toLowerCase();
  if (/^[A-Z][a-z]/.test(event.key) && !/^(Process|Dead|Unidentified)$/.test(event.key)) {
    return event.key;
  }
  return event.code.match(/^(?:Key|Numpad)([A-Z\d])$/)?.[1].toLowerCase() ?? BY_PLACE[event.code] ?? event.code;
}

export const isTyping = ({ target }) =>
  Boolean(target.closest("input:not([type=checkbox], [type=range]), textarea, select, dialog"));

// Someone who tabbed to a control means that control.
function isForControl({ target }, key) {
  if (key === "Enter") return target.matches("a, button, summary");
  if (key === "Space") return target.matches("button, summary, input");
  return key.startsWith("Arrow") && target.matches("[type=range]");
}

addEventListener("keydown", (event) => {
  const key = isTyping(event) ? "" : keyOf(event);
  if (key && isForControl(event, key)) return event.repeat && key === "Enter" && event.preventDefault();
  const control = key && document.querySelector(`[data-key~="${CSS.escape(key)}"]`);
  if (!control) return;
  event.preventDefault();
  // A held key would answer a run of images that nobody has seen.
  if (event.repeat || (held && event.timeStamp - held.timeStamp < SLIP_MS)) return;
  held = event;
  control.click();
});
addEventListener("keyup", () => (held = null));

// A clicked control doesn't keep the focus, or Enter would press it again.
addEventListener("mousedown", (event) => {
  if (!event.target.closest("main button, main summary") || isTyping(event)) return;
  event.preventDefault();
  document.activeElement.blur();
});
addEventListener("pointerup", ({ target }) => target.matches("[type=range]") && target.blur());
