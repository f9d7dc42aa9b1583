// The felt: two seats, and between them the stock and the pile, or the showdown.

import { chip, nameOf, picture } from "cards";
import { button, byId, el, fill, spoken } from "dom";
import { capital, number, signed } from "language";
import { withMotion } from "motion";
import { openDialog } from "shell";
import { nameIn, showdownTitle, verdict, who } from "story";
import { t } from "words";

const FAN = 7; // cards that show under the up-card, where there is room

/**
 * Draw a step of a match. The options are
 *   bottom, sees(seat)  who sits at the bottom, and whose cards are face up
 *   over                whether the match ends here
 *   choosing            from a chooser, if the mover's cards can be played
 *   badge(target)       something to pin on "stock", on "up-card" or on one of the mover's cards
 */
export function drawBoard(match, at, options) {
  const step = match.steps[at];
  const table = { match, step, badge: () => null, ...options };
  const felt = byId("felt");
  const justMade = at === Number(felt.dataset.step) + 1 ? step.move : null;
  const middle = step.showdown ? showdown(table) : stockAndPile(table);
  withMotion(felt, justMade, () => fill(felt, seat(table, 1 - table.bottom), middle, seat(table, table.bottom)));
  felt.dataset.step = at;
  felt.ariaLabel = t.table;
}

function seat(table, index) {
  const { match, step, bottom, sees } = table;
  const hand = step.hands[index];
  const open = Boolean(hand.melds) && (sees(index) || Boolean(step.showdown));
  const kinds = ["seat", index === bottom ? "near" : "far", step.mover === index && !table.over && "moving"];
  return el(
    "div",
    { class: kinds, role: "group", "aria-label": who(match, index).name, "data-seat": index },
    plate(table, index, open),
    el("div", { class: "hand", "data-place": `seat-${index}` }, groups(table, index, open)),
  );
}

function plate({ match, step, over, choosing }, index, open) {
  const { showdown, scores, mover } = step;
  const tags = [
    mover === index && !over && t.toMove(who(match, index)),
    showdown?.closer === index && t.closed(who(match, index)),
    over && match.winner === index && t.winner(who(match, index)),
  ];
  const added = showdown?.points && el("span", { class: "added" }, `(${signed(showdown.points[index])})`);
  return el(
    "div",
    { class: "plate" },
    el("span", { class: "score" }, number(scores[index]), spoken(` ${t.points}`)),
    added,
    nameIn(match, index, "name"),
    tags.map((tag) => tag && el("span", { class: "tag" }, tag)),
    open &&
      !(over && showdown) &&
      el("span", { class: "deadwood" }, `${t.deadwood} `, deadwood(step, index, choosing?.card)),
  );
}

const discards = ({ mover, must }, seat) => mover === seat && must === "discard";

function deadwood(step, index, chosen) {
  const points = step.hands[index].deadwood;
  const total = (value) => el("strong", {}, number(value));
  if (!discards(step, index)) return total(points);
  return chosen ? total(step.left[chosen]) : [total(points), ` ${t.afterBest}`];
}

function groups(table, index, open) {
  const { move, mover, showdown } = table.step;
  const { melds, loose, costs, laidOff = [], known, size, deadwood } = table.step.hands[index];
  const parts = open
    ? [["laidOff", laidOff.flatMap(({ cards }) => cards)], ...melds.map((meld) => ["meld", meld]), ["loose", loose]]
    : [
        ["faceDown", Array(size - known.length).fill(null)],
        ["known", known],
      ];
  const held = parts.flatMap(([, cards]) => cards);
  const fresh = discards(table.step, index) && (open || move.verb === "take") ? held.lastIndexOf(move.card) : -1;
  let place = 0;
  const slot = (card) => handSlot(table, card, place, place++ === fresh, open && index === mover);
  const sum = showdown?.points && loose.length > 1 && `${costs.join(" + ")} = ${deadwood}`;
  return parts
    .filter(([, cards]) => cards.length)
    .map(([kind, cards]) => group(kind, cards.map(slot), kind === "loose" && sum));
}

function group(kind, slots, sum) {
  const hidden = kind === "faceDown";
  const label = hidden ? `${t.cards(slots.length)} ${t.faceDown}` : t[kind](slots.length);
  return el(
    "div",
    { class: ["group", kind], style: `--cards: ${slots.length}`, role: hidden ? "img" : "group", "aria-label": label },
    el("div", { class: "cards" }, slots),
    el("div", { class: "caption", "aria-hidden": !sum && "true" }, sum || (!hidden && label)),
  );
}

function handSlot({ step, choosing, badge }, card, place, fresh, moving) {
  const discarding = moving && step.must === "discard";
  const pinned = (discarding && badge(card)) || (fresh && el("span", { class: "pin" }, t.justDrawn));
  const kinds = ["slot", fresh && "new"];
  if (!discarding || !choosing) return el("span", { class: kinds }, picture(card), pinned);
  const [chosen, closes] = [choosing.place === place, step.closes.some((close) => close.card === card)];
  const label = [picture(card), pinned, closes && spoken(` ${t.closes}`)];
  return button(`card-${place}`, label, (event) => choosing.touch(place, event), {
    class: [...kinds, chosen && "chosen", closes && "closes"],
    "aria-pressed": String(chosen),
    title: `${capital(nameOf(card))}. ${t.deadwood}: ${step.left[card]}`,
  });
}

function stockAndPile({ match, step, choosing, badge }) {
  const { stock, pile, must } = step;
  const [upCard, under] = [pile.at(-1), pile.slice(0, -1)];
  const drawing = must === "draw";
  const heap = (place, top, label, caption, action) => {
    const shown = [top, drawing && badge(place)];
    const attributes = { class: "slot", "aria-label": label };
    return el(
      "div",
      { class: "heap", "data-place": place },
      action ? button(place, shown, action, attributes) : el("span", { ...attributes, role: "img" }, shown),
      el("div", { class: "caption", "aria-hidden": "true" }, caption),
    );
  };
  const gap = (mark) => el("span", { class: "card gap" }, mark);
  const fan = under.slice(-FAN).map((card) => el("span", { class: "slot" }, picture(card)));
  return el(
    "div",
    { class: "middle" },
    button("pile", fan, under.length > 0 && (() => showPile(pile)), {
      class: "fan",
      "data-place": "pile",
      "aria-label": t.seePile,
      title: under.length > 0 && t.seePile,
    }),
    heap(
      "up-card",
      upCard ? picture(upCard) : gap(),
      `${t.upCard}: ${upCard ? nameOf(upCard) : t.empty}`,
      `${t.pile} · ${pile.length}`,
      drawing && choosing?.take,
    ),
    heap(
      "stock",
      stock ? picture(null) : gap("↻"),
      `${t.stock}: ${t.cards(stock)}`,
      `${t.stock} · ${stock || t.empty}`,
      drawing && choosing?.draw,
    ),
    el("div", { class: "round" }, el("strong", {}, t.round(step.round)), goal(match.rules)),
  );
}

const goal = ({ rounds, score_limit }) => (rounds ? t.ofRounds(number(rounds)) : t.limit(number(score_limit)));

function showPile(pile) {
  const cards = el("div", { class: "spread" }, pile.toReversed().map(picture));
  openDialog(`${t.pile} · ${t.cards(pile.length)}`, el("p", {}, t.pileOrder), cards);
}

function showdown({ match, step, over }) {
  const { kind, closer, barsLayoffs } = step.showdown;
  const layoffs = (closer === null ? [] : step.hands[1 - closer].laidOff).map(({ cards, meld }) =>
    el("p", {}, `${t.laysOff(who(match, 1 - closer))} `, chips(cards), ` ${t.onMeld} `, chips(meld)),
  );
  const title = showdownTitle(match, step.showdown);
  return el(
    "div",
    { class: ["showdown", over && "final"] },
    el(
      "div",
      { class: "heap", "data-place": "up-card" },
      el("span", { class: "slot" }, picture(step.move.card)),
      el("div", { class: "caption" }, t.lastDiscard),
    ),
    el(
      "div",
      { class: "outcome" },
      el("h2", {}, over ? verdict(match).title : title),
      over && kind !== "stalemate" && !layoffs.length && el("p", {}, kind === "standard" ? verdict(match).why : title),
      kind === "stalemate" && el("p", {}, t.whyStalemate(match.rules.max_turns)),
      barsLayoffs && !over && el("p", {}, t.noLayoffs),
      layoffs,
    ),
  );
}

const chips = (cards) => el("span", { class: "chips" }, cards.map(chip));
