// The score sheet, and the list of a round's moves.

import { chip } from "cards";
import { button, el, spoken } from "dom";
import { number, signed } from "language";
import { panel } from "shell";
import { cardSeen, who } from "story";
import { t } from "words";

export const player = (match, seat) => el("bdi", { class: "player", "data-seat": seat }, who(match, seat).name);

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
    player(match, 0),
    player(match, 1),
  );
  const house =
    match.rules.changes && el("p", { class: "note" }, `${t.houseRules}: ${match.rules.changes.replaceAll(",", ", ")}`);
  return panel("scores", t.scoreSheet, heading, el("div", { class: "list" }, rows), house);
}

function added({ kind, closer, points }, seat, player) {
  if (kind === "chinchon") return seat === closer ? "Chinchón" : "";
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
      ? el("div", { class: "row" }, player(match, mover), entry(index), steps[index + 1] && entry(index + 1))
      : [],
  );
  return panel(
    "moves",
    t.moves(round),
    el("div", { class: "list" }, turns.length ? turns : el("p", { class: "note" }, t.noMoves)),
  );
}
