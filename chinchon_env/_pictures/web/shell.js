// What surrounds the felt: the header, the bar that says what happens, the panels, the dialog and the keys.

import { sign } from "cards";
import { button, byId, el, fill, spoken } from "dom";
import { inLanguage, language, switchLanguage } from "language";
import { t } from "words";

const dialog = byId("dialog");
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());

// The second half of a double click was meant for whatever the first half hit, and not for what lay under that.
let lastHit = null;
addEventListener(
  "click",
  (event) => {
    const hit = event.target.closest("[data-key]")?.dataset.key;
    if (event.detail < 2) lastHit = hit;
    else if (hit !== lastHit) event.stopPropagation();
  },
  { capture: true },
);
// A click in the header leaves the keys with the table.
byId("header").addEventListener("click", ({ detail }) => detail && byId("felt").focus({ preventScroll: true }), {
  capture: true,
});

/** `keys` are pairs of keys and what they do, for the help. `redraw` is called when the language changes. */
export function drawHeader({ title, rules, keys, redraw, actions = [] }) {
  document.documentElement.lang = language;
  document.title = `${title} · Chinchón`;
  const { tag, name } = t.otherLanguage;
  const translate = () => {
    switchLanguage();
    redraw();
  };
  fill(
    byId("header"),
    el("span", { class: "brand", "aria-hidden": "true" }, sign("oros"), el("span", {}, "Chinchón")),
    el("h1", {}, title),
    actions,
    button("help", "?", () => showHelp(rules, keys), { "aria-label": t.help, title: t.help }),
    button("language", tag.toUpperCase(), translate, { lang: tag, "aria-label": name, title: name }),
  );
}

function showHelp(rules, keys) {
  const list = keys.map(([pressed, effect]) => [
    el(
      "dt",
      {},
      pressed.split(" ").map((key) => el("kbd", {}, key)),
    ),
    el("dd", {}, effect),
  ]);
  const points = el(
    "ul",
    {},
    rules.help.map((paragraph) => el("li", {}, inLanguage(paragraph))),
  );
  openDialog(t.help, points, el("div", { class: "keys" }, el("h3", {}, t.keys), el("dl", {}, list)));
}

export const houseRules = (changes) =>
  changes.length > 0 && el("p", { class: "note" }, [`${t.houseRules}:`, ...changes.map(inLanguage)].join(" "));

export function openDialog(title, ...content) {
  const close = button("dismiss", "✕", closeDialog, { "aria-label": t.dismiss });
  fill(dialog, el("div", {}, el("header", {}, el("h2", { id: "dialog-title" }, title), close), content));
  dialog.showModal();
}

export const closeDialog = () => dialog.close();

/** Screen readers announce this, with what is `unseen`. */
export function say({ headline, details = [], final = false, tone = null, warning = null, unseen = [] }) {
  const text = details.filter(Boolean).join(" ");
  const said = el("div", { class: [final && "final", tone] }, el("strong", {}, headline), " ", el("p", {}, text));
  if (warning) said.append(el("p", { class: "warning" }, warning));
  said.append(spoken(" ", unseen.join(" ")));
  fill(byId("said"), said);
}

/** On a phone the panels are below the table, and a tap on one may change the table. */
export const showTable = () => scrollTo(0, 0);

export const drawControls = (...controls) => fill(byId("controls"), controls);

export const panel = (name, title, ...content) =>
  el("section", { class: "panel", id: name, "aria-label": title }, el("h2", {}, title), content);

/** Each list keeps its place, but for bringing its current line into view. */
export function drawPanels(...panels) {
  const side = byId("side");
  const lists = () => [...side.querySelectorAll(".list")];
  const tops = new Map(lists().map((list) => [list.parentNode.id, list.scrollTop]));
  fill(side, panels);
  for (const list of lists()) {
    const line = list.querySelector("[aria-current]");
    const [least, most] = line
      ? [line.offsetTop + line.offsetHeight - list.clientHeight, line.offsetTop]
      : [0, Infinity];
    list.scrollTop = Math.min(Math.max(tops.get(list.parentNode.id) ?? 0, least), most);
  }
}

/** `bindings()` gives what each key does at the moment. Enter and space are left to a control with the focus. */
export function onKeys(bindings) {
  document.addEventListener("keydown", (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const presses = ["Enter", " "].includes(key);
    if (presses && event.repeat) return event.preventDefault();
    if (dialog.open || event.altKey || event.ctrlKey || event.metaKey) return;
    if (presses && event.target.matches("button, a, summary")) return;
    const action = bindings()[key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}
