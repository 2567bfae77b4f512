// Small conveniences for working with the page.

export const byId = (id) => document.getElementById(id);

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Texts are translated on the server, with {names} where values go.
export const fill = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => values[name]);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function say(target, text) {
  if (target.textContent !== text) target.textContent = text;
  target.hidden = !text;
}

export const pageData = (id) => JSON.parse(byId(id).textContent);

// Gathered from the data attributes of every element of class "texts".
export const texts = Object.assign({}, ...Array.from(document.querySelectorAll(".texts"), (each) => each.dataset));

// A choice that this browser remembers, where it can.
export function preference(name, usual) {
  const key = `skysite.${name}`;
  return {
    get() {
      try {
        return JSON.parse(localStorage.getItem(key)) ?? usual;
      } catch {
        return usual;
      }
    },
    set(value) {
      try {
        localStorage.setItem(key, JSON.stringify(value));
      } catch {
        // It lasts until the page closes.
      }
      return value;
    },
  };
}
