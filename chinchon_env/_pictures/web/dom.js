// Making and replacing elements. Text only ever goes in as text.

export const byId = (id) => document.getElementById(id);
export const data = JSON.parse(byId("data").textContent);

const isSomething = (value) => value !== null && value !== undefined && value !== false;
const nodes = (children) => children.flat(Infinity).filter(isSomething);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (isSomething(value)) element.setAttribute(name, Array.isArray(value) ? nodes(value).join(" ") : value);
  }
  element.append(...nodes(children));
  return element;
}

/** An element. Children may be nested lists; an attribute or a child that is null or false is left out. */
export const el = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS(byId("art").namespaceURI, tag), attributes, children);

/** A button. Its key lets it keep the focus when the page is drawn again. With no action, it is disabled. */
export const button = (key, label, action, attributes = {}) =>
  el("button", { type: "button", "data-key": key, disabled: !action, onclick: action || null, ...attributes }, label);

export const link = (key, label, href, kind) => el("a", { class: ["button", kind], href, "data-key": key }, label);

/** A name that goes on to another line only after a space, a slash, a dash or the like. */
export const breakable = (name) =>
  name.split(/(?<=[ /\\_:=-])/).map((part, place) => [place > 0 && el("wbr"), el("span", { class: "word" }, part)]);

export const byKey = (key) => document.querySelector(`[data-key="${CSS.escape(key)}"]`);

/**
 * Replace an element's children. The focus stays with its key, or else goes to the table.
 * Children that would look the same stay, so that a click or a screen reader is not cut short.
 */
export function fill(parent, ...children) {
  const next = build(parent.cloneNode(), {}, children);
  if (next.isEqualNode(parent)) {
    const twins = next.querySelectorAll("*");
    return parent.querySelectorAll("*").forEach((kept, index) => (kept.onclick = twins[index].onclick));
  }
  const focused = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...next.childNodes);
  if (focused) (byKey(focused)?.matches(":enabled, a") ? byKey(focused) : byId("felt")).focus({ preventScroll: true });
}

/** Text for screen readers alone. */
export const spoken = (...text) => el("span", { class: "spoken" }, text);

export const address = () => new URLSearchParams(location.hash.slice(1));

/** Put `fields` in the address. With "pushState", Back returns to the one before. */
export function setAddress(fields, how = "replaceState") {
  try {
    history[how](null, "", `#${new URLSearchParams(fields)}`);
  } catch {
    // A frame may have no address, and a browser may ration changes to it.
  }
}

/** Where storage is barred, as in some frames, nothing is remembered. */
export function remembered(storage, key, value) {
  try {
    if (value !== undefined) window[storage].setItem(`chinchon.${key}`, value);
    return window[storage].getItem(`chinchon.${key}`);
  } catch {
    return null;
  }
}
