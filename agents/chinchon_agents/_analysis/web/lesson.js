// Trying mistakes again: each from what its player saw, with the answer held back until it is found or asked for.

import { advicePanel, asGoodAsBest, badges, inWords, percent, sameMove } from "advice";
import { coach } from "advice-words";
import { drawBoard } from "board";
import { Chooser, order } from "chooser";
import { moveList } from "sheets";
import { drawControls, drawPanels, say } from "shell";

export class Lesson {
  /** `faults` are graded decisions. `leave` is called with the one that was in hand. */
  constructor(match, faults, redraw, leave) {
    Object.assign(this, { match, faults, redraw, leave: () => leave(this.fault) });
    this.set(0);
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
    return tried === fault.advice.moves[0] || tried.cost + 2 * tried.error < fault.cost;
  }

  giveUp = () => {
    this.tried = this.chooser.place = null;
    this.solved = this.fault.answered = true;
    this.redraw();
  };

  next = () => {
    if (this.index === this.faults.length - 1) return this.leave();
    this.set(this.index + 1);
    this.redraw();
  };

  get keys() {
    return { ...(this.solved ? { Enter: this.next, ArrowRight: this.next } : this.chooser.keys), Escape: this.leave };
  }

  get headline() {
    const { tried, solved, fault } = this;
    if (!tried) return `${coach.findBetter} · ${coach.progress(this.index + 1, this.faults.length)}`;
    if (solved) return tried === fault.advice.moves[0] ? coach.right : coach.asGood;
    if (sameMove(tried, fault.played)) return coach.same;
    if (asGoodAsBest(tried)) return coach.unsure;
    return (this.improves ? coach.warmer : coach.wrong)(percent(tried.cost));
  }

  get words() {
    const { tried, solved, step, fault, chooser, headline } = this;
    const [best] = fault.advice.moves;
    const answer = coach.bestIs(inWords(best, step));
    const before = coach.inTheMatch(inWords(fault.played, step), percent(fault.cost));
    if (!solved) return { headline, details: [before, chooser.card && chooser.prompt], tone: tried && "bad" };
    if (!tried) return { headline: answer, details: [before] };
    return { headline, details: [tried !== best && answer, before], tone: "good" };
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
