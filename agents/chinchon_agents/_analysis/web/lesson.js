// Trying mistakes again: each from what its player saw, with the answer held back until it is found or asked for.

import { advicePanel, asGoodAsBest, badges, clearBest, inWords, percent, recommended, sameMove } from "advice";
import { coach } from "advice-words";
import { drawBoard } from "board";
import { Chooser, order } from "chooser";
import { setAddress } from "dom";
import { moveList } from "sheets";
import { drawControls, drawPanels, say } from "shell";
import { who } from "story";

export class Lesson {
  /** `faults` are graded decisions, to be tried from `first` on. `leave` is called with the one that was in hand. */
  constructor(match, faults, first, redraw, leave) {
    Object.assign(this, { match, faults, redraw, leave: () => leave(this.fault) });
    this.set(faults.indexOf(first));
  }

  /** What the address keeps of it. */
  get fields() {
    return { [this.faults.length > 1 ? "learn" : "try"]: this.fault.step + 1 };
  }

  set(index) {
    Object.assign(this, { index, fault: this.faults[index], tried: null, solved: false });
    this.at = this.fault.step - 1;
    this.step = this.match.steps[this.at];
    this.chooser = new Chooser(this.step, this.attempt, this.redraw);
  }

  attempt = (move) => {
    this.tried = this.fault.advice.moves.find((own) => sameMove(own, move));
    this.chooser.place = null;
    // A move that was only roughly priced may hide within its error, so it must also beat the one that was played.
    if (asGoodAsBest(this.tried) && this.improves) this.solved = this.fault.answered = true;
    this.redraw();
  };

  get improves() {
    const { tried, fault } = this;
    return tried === fault.advice.moves[0] || tried.cost + tried.margin < fault.cost;
  }

  giveUp = () => {
    this.tried = this.chooser.place = null;
    this.solved = this.fault.answered = true;
    this.redraw();
  };

  next = () => {
    if (this.index === this.faults.length - 1) return this.leave();
    this.set(this.index + 1);
    setAddress(this.fields);
    this.redraw();
  };

  get keys() {
    return { ...(this.solved ? { Enter: this.next, ArrowRight: this.next } : this.chooser.keys), Escape: this.leave };
  }

  get headline() {
    const { tried, solved, fault } = this;
    if (!tried) return solved ? recommended(fault.advice, this.step) : coach.findBetter;
    if (solved) return tried === clearBest(fault.advice.moves) ? coach.right : coach.asGood;
    if (sameMove(tried, fault.played)) return coach.same;
    if (asGoodAsBest(tried)) return coach.unsure;
    return (this.improves ? coach.warmer : coach.wrong)(percent(tried.cost));
  }

  get words() {
    const { match, tried, solved, step, fault, faults, chooser } = this;
    const best = clearBest(fault.advice.moves);
    const headline = `${faults.length > 1 ? `${coach.progress(this.index + 1, faults.length)} · ` : ""}${this.headline}`;
    const before = coach.inTheMatch(who(match, fault.seat), inWords(fault.played, step), percent(fault.cost));
    if (!tried) return { headline, details: [before, chooser.card && chooser.prompt] };
    if (solved) return { headline, details: [tried !== best && recommended(fault.advice, step), before], tone: "good" };
    return { headline, details: [coach.youTried(inWords(tried, step)), chooser.card && chooser.prompt], tone: "bad" };
  }

  draw() {
    const { match, at, step, fault, solved, chooser } = this;
    const sees = (seat) => seat === fault.seat;
    drawBoard(match, at, {
      bottom: fault.seat,
      sees,
      ...(solved ? { badge: badges(fault.advice) } : { choosing: chooser }),
    });
    say(this.words);
    const more = this.index < this.faults.length - 1;
    drawControls(
      solved
        ? order("onwards", more ? coach.nextMistake : coach.finish, this.next, { class: "primary" })
        : [chooser.buttons, order("answer", coach.giveUp, this.giveUp)],
      (more || !solved) &&
        order("leave", "✕", this.leave, { class: "narrow", "aria-label": coach.leave, title: coach.leave }),
    );
    drawPanels(
      solved && advicePanel(coach.answerHeading, fault.advice, step, { played: fault.played }),
      moveList(match, match.steps.slice(0, at + 1), at, { sees }),
    );
  }
}
