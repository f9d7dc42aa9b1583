// Showing advice on a step: each move's cost and its reasons, in a panel and pinned on the cards.

import { coach } from "advice-words";
import { chip, theCard } from "cards";
import { el } from "dom";
import { listed, number } from "language";
import { panel } from "shell";

const LIKELY = 7; // cards of the opponent's to show
const SLIGHT = 0.002; // a cost that nobody would feel
const FELT = 0.03; // and one that anybody would
const SIGNS = { best: "★", tied: "≈", fine: "≈" };

const fixed = (digits) => ({ minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" });
export const points = (share, digits = 1) => number(100 * share, fixed(digits));
export const percent = (share, digits = 1, options = {}) =>
  number(share, { style: "percent", ...fixed(digits), ...options });

export const sameMove = (one, other) =>
  one.verb === other.verb && (["draw", "take"].includes(one.verb) || one.card === other.card);
export const asGoodAsBest = ({ cost, margin }) => cost <= Math.max(margin, SLIGHT);
/** The move that is clearly better than every other, if there is one. */
export const clearBest = ([first, ...others]) => (others.some(asGoodAsBest) ? null : first);

const cardOf = (move, step) => (move.verb === "take" ? step.pile.at(-1) : move.verb === "draw" ? null : move.card);
export const inWords = (move, step) => coach[move.verb](cardOf(move, step) && theCard(cardOf(move, step)));

export function recommended({ moves }, step) {
  if (clearBest(moves)) return coach.bestIs(inWords(moves[0], step));
  const tied = moves.filter(asGoodAsBest).map((move) => inWords(move, step));
  return coach.tiedAre(listed(tied.slice(0, 2), "disjunction"), tied.length - 2);
}

function toneOf(move, moves) {
  if (move === moves[0]) return clearBest(moves) ? "best" : "tied";
  return asGoodAsBest(move) ? "fine" : move.cost < FELT ? "costly" : "ruinous";
}

const roomy = (text) => el("span", { class: "roomy" }, text);

/** For the board: on each card and heap, the cost of its best move. */
export const badges =
  ({ moves }) =>
  (target) => {
    const move = moves.find(({ verb, card }) => target === ({ draw: "stock", take: "up-card" }[verb] ?? card));
    const [tone, cost] = [toneOf(move, moves), points(-move.cost, move.cost < 0.0995 ? 1 : 0)];
    const shown = SIGNS[tone]
      ? [SIGNS[tone], roomy(` ${tone === "fine" ? `${cost}%` : coach[tone]}`)]
      : [cost, roomy("%")];
    return el("span", { class: ["pin", tone] }, shown);
  };

/** Reasons start open for the first move, for the one that was `played`, and for those of a card that is `lifted`. */
export function advicePanel(title, advice, step, { played = null, lifted } = {}) {
  const heading = el(
    "div",
    { class: "row heading" },
    [coach.move, coach.wins, coach.cost].map((name) => el("span", {}, name)),
  );
  const rows = advice.moves.map((move) => {
    const [tone, wasPlayed] = [toneOf(move, advice.moves), played !== null && sameMove(move, played)];
    const open = move === advice.moves[0] || wasPlayed || move.card === lifted;
    return el("details", { open }, figures(move, cardOf(move, step), tone, wasPlayed), reasons(move, tone));
  });
  const notes = [coach.units, coach.margins, advice.otherRules && coach.otherRules].filter(Boolean).join(" ");
  return panel("advice", title, heading, rows, likelyCards(advice, step), el("p", { class: "note" }, notes));
}

function figures(move, card, tone, played) {
  const priced = [percent(move.cost), move.margin > 0 && el("small", {}, ` ±${points(move.margin)}`)];
  const cost = [SIGNS[tone] === "≈" && "≈ ", ["best", "tied"].includes(tone) ? coach[tone] : priced];
  return el(
    "summary",
    { class: "row" },
    el("span", {}, `${coach.orders[move.verb]} `, card && chip(card), played && el("small", {}, ` ${coach.played}`)),
    el("span", {}, percent(move.value)),
    el("span", { class: tone }, cost),
  );
}

function reasons(move, tone) {
  const leaves = move.verb === "draw" ? coach.leavesOnAverage : coach.leaves;
  const sentences = [
    SIGNS[tone] === "≈" && coach.tooClose,
    leaves(number(move.deadwood, { maximumFractionDigits: 1 })),
    move.taken !== null && coach.taken(percent(move.taken, 0)),
  ];
  const cards = (label, list) => list.length > 0 && el("p", { class: "chips" }, `${label} `, list.map(chip));
  return el(
    "div",
    { class: "reasons" },
    el("p", {}, sentences.filter(Boolean).join(" ")),
    cards(coach.outs, move.outs),
    cards(coach.closers, move.closers),
  );
}

function likelyCards({ theirs }, step) {
  const { known } = step.hands[1 - step.mover];
  const guessed = theirs
    .map(([card, expected]) => [card, expected - known.filter((own) => own === card).length])
    .filter(([, chance]) => chance > 0.01)
    .sort(([, x], [, y]) => y - x)
    .slice(0, LIKELY);
  const cards = guessed.map(([card, chance]) => el("span", {}, chip(card), percent(Math.min(chance, 1), 0)));
  return cards.length > 0 && [el("h2", {}, coach.theirs), el("div", { class: "likely" }, cards)];
}
