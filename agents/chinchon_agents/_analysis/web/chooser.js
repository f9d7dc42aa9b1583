// Choosing a move on the felt, with a mouse, a finger or the keys. A move is { verb, card }.

import { coach } from "advice-words";
import { chip, theCard } from "cards";
import { button, byKey } from "dom";

let pointer = "mouse";
addEventListener("pointerdown", (event) => (pointer = event.pointerType), { capture: true });

/** A button that ignores the second half of a double click, which was meant for whatever stood there before. */
export const order = (key, label, action, attributes) =>
  button(key, label, action && ((event) => event.detail < 2 && action()), attributes);

export class Chooser {
  place = null; // in the hand, of the card that is lifted

  /** `make` is called with the move, and `redraw` when another card is lifted. */
  constructor(step, make, redraw) {
    const { melds, loose } = step.hands[step.mover];
    Object.assign(this, { step, make, redraw, hand: [...melds.flat(), ...loose], drawing: step.must === "draw" });
  }

  get card() {
    return this.hand[this.place];
  }

  /** The close that is on offer: with the card that is lifted, or else the best. */
  get offer() {
    return this.step.closes?.find(({ card }) => !this.card || card === this.card);
  }

  get prompt() {
    const { card, offer } = this;
    const [best] = this.step.closes ?? [];
    const told = (close) => `${coach.closeGives(theCard(close.card), close)}${close.out ? ` ${coach.putsOut}` : ""}`;
    if (!offer) return best?.wins && told(best);
    const question = card && !offer.wins && coach.closeOrNot;
    return [told(offer), offer.best ? question : coach.betterClose(theCard(best.card), best)].filter(Boolean).join(" ");
  }

  draw = () => this.make({ verb: "draw", card: null });
  take = () => this.make({ verb: "take", card: null });
  discard = () => this.make({ verb: "discard", card: this.card });
  close = () => this.make(this.offer);

  /** A click discards. A finger, which aims less well, first lifts the card. A card that could close always asks. */
  touch(place, event) {
    const byKeys = event.detail === 0;
    const sure = place === this.place || byKeys || pointer === "mouse";
    this.place = place;
    if (sure && !this.offer) return this.discard();
    this.redraw();
    if (byKeys) byKey("close").focus();
  }

  lift(place) {
    this.place = (place + this.hand.length) % this.hand.length;
    this.redraw();
    byKey(`card-${this.place}`).focus();
  }

  get keys() {
    if (this.drawing) {
      const focus = (key) => () => byKey(key).focus();
      return { s: this.draw, r: this.draw, t: this.take, ArrowLeft: focus("up-card"), ArrowRight: focus("stock") };
    }
    const shift = (by) => () =>
      this.lift(this.place === null ? this.hand.lastIndexOf(this.step.move.card) : this.place + by);
    const drop = () => {
      this.place = null;
      this.redraw();
    };
    return {
      ...Object.fromEntries(this.hand.map((_, place) => [place + 1, () => this.lift(place)])),
      ArrowLeft: shift(-1),
      ArrowRight: shift(1),
      Escape: drop,
      Enter: this.card && (() => byKey(`card-${this.place}`).click()),
      d: this.card && this.discard,
      c: this.offer && this.close,
    };
  }

  get buttons() {
    const one = (verb, card, action, kind, name = coach.orders[verb]) =>
      order(verb, [name, card && chip(card)], action, { class: kind });
    if (this.drawing) return [one("take", this.step.pile.at(-1), this.take), one("draw", null, this.draw)];
    const { card, offer } = this;
    return [
      one("discard", card, card && this.discard, card && !offer && "primary"),
      one(
        "close",
        offer?.card,
        offer && this.close,
        offer?.best && !offer.out && "primary",
        offer?.wins ? coach.chinchon : undefined,
      ),
    ];
  }
}
