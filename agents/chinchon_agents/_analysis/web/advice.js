// Showing advice on a step: each move's cost and its reasons, in a panel and pinned on the cards.

import { coach } from "advice-words";
import { chip, theCard } from "cards";
import { el } from "dom";
import { number } from "language";
import { panel } from "shell";

const LIKELY = 7; // cards of the opponent's to show
const SLIGHT = 0.002; // a cost that nobody would feel
const FELT = 0.03; // and one that anybody would

const fixed = (digits) => ({ minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" });
export const points = (share, digits = 1) => number(100 * share, fixed(digits));
export const percent = (share, digits = 1, options = {}) =>
  number(share, { style: "percent", ...fixed(digits), ...options });

export const sameMove = (one, other) =>
  one.verb === other.verb && (["draw", "take"].includes(one.verb) || one.card === other.card);
export const asGoodAsBest = ({ cost, error }) => cost <= Math.max(2 * error, SLIGHT);

const cardOf = (move, step) => (move.verb === "take" ? step.pile.at(-1) : move.verb === "draw" ? null : move.card);
export const inWords = (move, step) => coach[move.verb](cardOf(move, step) && theCard(cardOf(move, step)));

const toneOf = (move, [best]) =>
  move === best ? "best" : asGoodAsBest(move) ? "fine" : move.cost < FELT ? "costly" : "ruinous";
const roomy = (text) => el("span", { class: "roomy" }, text);

/** For the board: on each card and heap, the cost of its best move. */
export const badges =
  ({ moves }) =>
  (target) => {
    const move = moves.find(({ verb, card }) => target === ({ draw: "stock", take: "up-card" }[verb] ?? card));
    const shown =
      move === moves[0] ? ["★", roomy(` ${coach.best}`)] : [points(-move.cost, move.cost < 0.0995 ? 1 : 0), roomy("%")];
    return el("span", { class: ["pin", toneOf(move, moves)] }, shown);
  };

/** Reasons start open for the best move, for the one that was `played`, and for those of a card that is `lifted`. */
export function advicePanel(title, advice, step, { played = null, lifted } = {}) {
  const heading = el(
    "div",
    { class: "row heading" },
    [coach.move, coach.wins, coach.cost].map((name) => el("span", {}, name)),
  );
  const rows = advice.moves.map((move) => {
    const [tone, wasPlayed] = [toneOf(move, advice.moves), played !== null && sameMove(move, played)];
    const open = tone === "best" || wasPlayed || move.card === lifted;
    return el("details", { open }, figures(move, cardOf(move, step), tone, wasPlayed), reasons(move, tone));
  });
  const notes = [coach.units, advice.otherRules && coach.otherRules].filter(Boolean).join(" ");
  return panel("advice", title, heading, rows, likelyCards(advice, step), el("p", { class: "note" }, notes));
}

function figures(move, card, tone, played) {
  const cost =
    tone === "best" ? coach.best : [percent(move.cost), move.error > 0 && el("small", {}, ` ±${points(move.error)}`)];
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
    tone === "fine" && coach.tooClose,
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
