// A card, such as "7c" or "*": its picture, a chip for a line of text, and its name.

import { el, spoken, svg } from "dom";
import { capital } from "language";
import { t } from "words";

const JOKER = "*";
const SIGNS = { o: "oros", c: "copas", e: "espadas", b: "bastos" };

const signOf = (card) => SIGNS[card[1]] ?? "joker";
const indexOf = (card) => t.indices[card[0]] ?? card[0];
const drawing = (name, viewBox, kind) =>
  svg("svg", { viewBox, class: kind, "aria-hidden": "true" }, svg("use", { href: `#${name}` }));

export const sign = (name) => drawing(name, "-105 -130 210 260", "sign");

export const nameOf = (card) => (card === JOKER ? t.joker : t.card(t.ranks[card[0]] ?? card[0], t.suits[card[1]]));
export const theCard = (card) => (card === JOKER ? t.aJoker : t.theCard(nameOf(card)));

/** A card's picture, or with no card the back of one. */
export function picture(card) {
  if (!card) return el("span", { class: "card back" }, drawing("card-back", "0 0 100 150", "face"));
  const index = card === JOKER ? "★" : [indexOf(card), sign(signOf(card))];
  return el(
    "span",
    { class: ["card", signOf(card)], "data-card": card, role: "img", "aria-label": capital(nameOf(card)) },
    drawing(`card-${card}`, "0 0 100 150", "face"),
    el("span", { class: "index" }, index),
  );
}

export function chip(card) {
  if (!card) return el("span", { class: "chip back" }, spoken(t.faceDown));
  const shown = el("span", { "aria-hidden": "true" }, card !== JOKER && indexOf(card), sign(signOf(card)));
  return el(
    "span",
    { class: ["chip", signOf(card)], title: capital(nameOf(card)) },
    shown,
    spoken(` ${nameOf(card)} `),
  );
}
