// A match in sentences.

import { theCard } from "cards";
import { listed, number, signed } from "language";
import { t } from "words";

const PERSON = "You"; // what a record calls the person who played it

export function who(match, seat) {
  const you = match.players[seat] === PERSON;
  return { name: you ? t.you : match.players[seat], you };
}

/** The card of a move, unless it was drawn from the stock by a seat that is not seen. */
export const cardSeen = (move, sees) => (move.verb !== "draw" || sees(move.seat) ? move.card : null);

/** The turn so far, up to a step. */
export function turnTold(match, at, sees) {
  const { move, round, pile, showdown } = match.steps[at];
  if (!move) return t.dealt(round, theCard(pile[0]));
  const mover = who(match, move.seat);
  const deed = (made, verb = made.verb) => t[verb](mover, cardSeen(made, sees) && theCard(made.card));
  const drawing = ["draw", "take"].includes(move.verb);
  const drawn = drawing ? move : match.steps[at - 1].move;
  const discarded = !drawing && deed(move, cardSeen(drawn, sees) === move.card ? "discardIt" : "discard");
  const deeds = [deed(drawn), discarded, showdown?.closer === move.seat && t.close(mover)];
  return `${drawn.reshuffled ? `${t.reshuffled} ` : ""}${t.did(mover, listed(deeds.filter(Boolean)))}`;
}

export function showdownTitle(match, { kind, closer }) {
  return t[kind](closer === null ? null : who(match, closer));
}

/** How a match ended, as a title and a reason. */
export function verdict(match) {
  const { result, winner, rules } = match;
  const { showdown, scores } = match.steps.at(-1);
  if (result === "unfinished") return { title: t.unfinished, why: null };
  if (result === "truncated") return { title: t.truncated, why: t.whyTruncated(rules.max_rounds) };
  const [title, loser, limit] = [t.won(who(match, winner)), who(match, 1 - winner), number(rules.score_limit)];
  if (result === "forfeit") return { title, why: t.forfeited(loser) };
  if (showdown.kind === "chinchon") return { title, why: t.byChinchon };
  return { title, why: scores[winner] > rules.score_limit ? t.bothOver(limit) : t.wentOver(loser, limit) };
}

/** What to say at a step: a headline, what led to it, and more for screen readers. `over`: the match ends here. */
export function told(match, at, sees, over) {
  const { showdown, scores, stock, mover, must, hands } = match.steps[at];
  const level = showdown && !over && Math.min(...scores) > match.rules.score_limit;
  const details = [turnTold(match, at, sees), !showdown && !stock && t.emptyStock, level && t.playOn];
  const sums = showdown?.points.map((points, seat) => t.adds(who(match, seat), signed(points), number(scores[seat])));
  const layoffs = hands.flatMap(({ laidOff = [] }, seat) =>
    laidOff.map(({ cards }) => `${t.laysOff(who(match, seat))} ${listed(cards.map(theCard))}.`),
  );
  const unseen = [...layoffs, ...(sums ?? [])]; // the felt shows them
  if (over) return { headline: verdict(match).title, details: [...details, verdict(match).why], unseen, final: true };
  return { headline: showdown ? showdownTitle(match, showdown) : t.must(who(match, mover), must), details, unseen };
}
