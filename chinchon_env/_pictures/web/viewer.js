// Stepping through a finished record. The step and the view are kept in the address.

import { drawBoard } from "board";
import { address, button, el, setAddress, svg } from "dom";
import { moveList, scoreSheet } from "sheets";
import { drawControls, say, showTable } from "shell";
import { nameIn, told, who } from "story";
import { t } from "words";

const BOTH = "both";
const ARROWS = {
  start: "M6 5v14M19 5l-9 7 9 7z",
  back: "M16 5l-9 7 9 7z",
  next: "M8 5l9 7-9 7z",
  end: "M18 5v14M5 5l9 7-9 7z",
};

export class Viewer {
  /** `redraw` is called whenever the step or the view changes. */
  constructor(match, redraw) {
    this.match = match;
    this.redraw = redraw;
    this.last = match.steps.length - 1;
    this.readAddress();
    addEventListener("hashchange", () => {
      this.readAddress();
      redraw();
    });
  }

  readAddress() {
    this.at = this.within((Number.parseInt(address().get("step")) || 1) - 1);
    this.view = this.match.seat ?? [0, 1].find((seat) => String(seat) === address().get("view")) ?? BOTH;
  }

  within = (step) => Math.max(0, Math.min(step, this.last));
  sees = (seat) => this.view === BOTH || this.view === seat;

  go = (step, view = this.view) => {
    [this.at, this.view] = [this.within(step), view];
    setAddress({ step: this.at + 1, view });
    this.redraw();
    showTable();
  };

  goRound(change) {
    const { steps } = this.match;
    const start = steps.findIndex(({ round }) => round >= steps[this.at].round + change);
    this.go(start < 0 ? this.last : start);
  }

  get title() {
    return t.against(who(this.match, 0).name, who(this.match, 1).name);
  }

  get keys() {
    return {
      ArrowLeft: () => this.go(this.at - 1),
      ArrowRight: () => this.go(this.at + 1),
      ArrowUp: () => this.goRound(-1),
      ArrowDown: () => this.goRound(1),
      Home: () => this.go(0),
      End: () => this.go(this.last),
    };
  }

  /** Draw the felt and the bar. `remark` is a further sentence. `opening` has { words, control } for the first step. */
  draw({ remark = null, opening = null, warning = null } = {}) {
    const { match, at, last, sees } = this;
    const [over, where] = [at === last, t.step(at + 1, last + 1)];
    drawBoard(match, at, { bottom: this.view === BOTH ? 0 : this.view, sees, over });
    const story = told(match, at, sees, over);
    const { words, control } = (at === 0 && opening) || {};
    say(words ?? { ...story, details: [...story.details, remark], unseen: [...story.unseen, where], warning });
    const arrow = (name, to) => {
      const icon = svg(
        "svg",
        { viewBox: "0 0 24 24", class: "icon", "aria-hidden": "true" },
        svg("path", { d: ARROWS[name] }),
      );
      return button(name, icon, this.within(to) !== at && (() => this.go(to)), {
        "aria-label": t[name],
        title: t[name],
      });
    };
    const counter = el("span", { id: "where", title: where }, `${at + 1} / ${last + 1}`);
    drawControls(
      control ?? [arrow("start", 0), arrow("back", at - 1), counter],
      arrow("next", at + 1),
      arrow("end", last),
    );
  }

  views() {
    if (this.match.seat !== null) return null;
    const choice = (view, label) =>
      button(`view-${view}`, label, () => this.go(this.at, view), { "aria-pressed": String(view === this.view) });
    const choices = [choice(BOTH, t.bothHands), [0, 1].map((seat) => choice(seat, nameIn(this.match, seat)))];
    return el("div", { class: "choices", role: "group", "aria-label": t.view }, choices);
  }

  sheets(mark) {
    const { match, at, sees, go } = this;
    return [
      moveList(match, match.steps, at, { sees, go, mark }),
      scoreSheet(match, match.steps, at, (first) => go(first)),
    ];
  }
}
