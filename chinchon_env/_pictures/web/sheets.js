// The score sheet, and the list of a round's moves.

import { chip } from "cards";
import { button, el, spoken } from "dom";
import { number, signed } from "language";
import { houseRules, panel } from "shell";
import { cardSeen, nameIn, who } from "story";
import { t } from "words";

/** The rounds of `steps`. Choosing one calls `go` with its first step and its last. */
export function scoreSheet(match, steps, at, go) {
  const rounds = [];
  steps.forEach(({ round }, index) => (rounds[round - 1] = [rounds[round - 1]?.[0] ?? index, index]));
  const rows = rounds.map(([first, last]) => {
    const { round, showdown, scores } = steps[last];
    const cell = (seat) =>
      el(
        "span",
        {},
        spoken(` ${who(match, seat).name} `),
        showdown &&
          el("small", { class: showdown.closer === seat && "closer" }, added(showdown, seat, who(match, seat))),
        " ",
        el("strong", {}, showdown ? number(scores[seat]) : "·"),
      );
    const current = round === steps[at].round && "true";
    const label = [el("span", {}, spoken(`${t.roundHeading} `), round), cell(0), cell(1)];
    return button(`round-${round}`, label, () => go(first, last), { class: "row", "aria-current": current });
  });
  const heading = el(
    "div",
    { class: "row heading", "aria-hidden": "true" },
    t.roundHeading,
    nameIn(match, 0),
    nameIn(match, 1),
  );
  return panel("scores", t.scoreSheet, heading, el("div", { class: "list" }, rows), houseRules(match.rules.changes));
}

function added({ closer, points }, seat, player) {
  if (!points) return seat === closer ? "Chinchón" : "";
  return [signed(points[seat]), seat === closer && spoken(` ${t.closed(player)}`)];
}

/** The moves of the round of step `at`, a turn to a line. `mark(step)` may add to the move that leads to a step. */
export function moveList(match, steps, at, { sees, go, mark = () => null }) {
  const { round } = steps[at];
  const entry = (index) => {
    const { move } = steps[index];
    const mover = who(match, move.seat);
    const label = [
      spoken(`${mover.name} `),
      `${t.shortVerb(mover, move.verb)} `,
      chip(cardSeen(move, sees)),
      mark(index),
    ];
    const attributes = { class: index > at && "later", "aria-current": index === at && "true" };
    return button(`move-${index}`, label, go && (() => go(index)), attributes);
  };
  const turns = steps.flatMap(({ round: own, must, mover }, index) =>
    own === round && must === "discard"
      ? el("div", { class: "row" }, nameIn(match, mover), entry(index), steps[index + 1] && entry(index + 1))
      : [],
  );
  return panel(
    "moves",
    t.moves(round),
    el("div", { class: "list" }, turns.length ? turns : el("p", { class: "note" }, t.noMoves)),
  );
}
