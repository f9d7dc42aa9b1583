// A match in sentences.

import { theCard } from "cards";
import { breakable, el } from "dom";
import { listed, number, signed } from "language";
import { t } from "words";

const PERSON = "You"; // what a record calls the person who played it

/** One of our bots has a name in each language. A number may follow it, as in "champion-2" and "greedy (1)". */
export const botName = (name) =>
  name.replace(/^[a-z]+(?=((-[a-z]+)?-\d+)?( \(\d\))?$)/, (own) => (Object.hasOwn(t.bots, own) ? t.bots[own] : own));

export function who(match, seat) {
  const you = match.players[seat] === PERSON;
  return { name: you ? t.you : botName(match.players[seat]), you };
}

export function nameIn(match, seat, kind = "player") {
  const { name } = who(match, seat);
  return el("bdi", { class: kind, "data-seat": seat, title: name }, breakable(name));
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
  return t[kind](closer === null ? null : who(match, closer), match.rules.hand_size);
}

/** How a match ended, as a title and a reason. */
export function verdict(match) {
  const { cause, winner, rules } = match;
  if (cause === "drawn") return { title: t.drawn, why: t.whyDrawn };
  if (winner === null) return { title: t[cause], why: cause === "truncated" && t.whyTruncated(rules.max_rounds) };
  const [loser, limit] = [who(match, 1 - winner), number(rules.score_limit)];
  const whys = {
    forfeit: t.forfeited(loser, match.forfeit),
    chinchon: t.byChinchon(rules.hand_size),
    lower: t.lower,
    bothOver: t.bothOver(limit),
    wentOver: t.wentOver(loser, limit),
  };
  return { title: t.won(who(match, winner)), why: whys[cause] };
}

/** What to say at a step: a headline, what led to it, and more for screen readers. `over`: the match ends here. */
export function told(match, at, sees, over) {
  const { showdown, scores, stock, mover, must, hands } = match.steps[at];
  const details = [turnTold(match, at, sees), !showdown && !stock && t.emptyStock, showdown?.level && t.playOn];
  const sums = showdown?.points?.map((points, seat) => t.adds(who(match, seat), signed(points), number(scores[seat])));
  const layoffs = hands.flatMap(({ laidOff = [] }, seat) =>
    laidOff.map(({ cards }) => `${t.laysOff(who(match, seat))} ${listed(cards.map(theCard))}.`),
  );
  const unseen = [...layoffs, ...(sums ?? [])]; // the felt shows them
  if (over) return { headline: verdict(match).title, details: [...details, verdict(match).why], unseen, final: true };
  return { headline: showdown ? showdownTitle(match, showdown) : t.must(who(match, mover), must), details, unseen };
}
