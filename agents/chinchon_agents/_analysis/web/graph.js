// The chance of winning, step by step.

import { percent } from "advice";
import { coach } from "advice-words";
import { el, svg } from "dom";
import { panel } from "shell";
import { nameIn, who } from "story";
import { t } from "words";

const MOST_LABELS = 12;

/** `chances` are seat 0's at each step, and `faults` the graded decisions, worst first. A click goes to a step. */
export function graph({ match, at, view, go }, chances, faults) {
  const seat = view === 1 ? 1 : 0;
  const chance = (step) => (seat ? 1 - chances[step] : chances[step]);
  const last = Math.max(chances.length - 1, 1);
  const [x, y] = [(step) => (100 * step) / last, (step) => 100 - 100 * chance(step)];
  const dot = ({ grade, step, cost, seat: own }) =>
    el("span", {
      class: ["dot", grade, own !== seat && "theirs"],
      style: `left: ${x(step)}%; top: ${y(step)}%; width: ${5 + 32 * Math.sqrt(cost)}px`,
      title: `${who(match, own).name}: ${coach.graded(coach.grade(grade), percent(cost))}`,
    });
  const key = (own) => [el("span", { class: ["dot", own !== seat && "theirs"] }), " ", nameIn(match, own), " "];

  const line = chances.map((_, step) => `${x(step)},${y(step)}`).join(" ");
  const half = (side, top) =>
    svg(
      "svg",
      { viewBox: `0 ${top} 100 50`, preserveAspectRatio: "none", "data-seat": side, "aria-hidden": "true" },
      svg("polygon", { points: `0,50 ${line} 100,50` }),
      svg("polyline", { points: line }),
    );
  const deals = match.steps.flatMap(({ move }, step) => (move ? [] : step));
  const every = Math.ceil(deals.length / MOST_LABELS);
  const rounds = deals.map(
    (step, index) =>
      index % every === 0 && el("span", { class: "deal", style: `left: ${x(step)}%` }, x(step) < 97 && index + 1),
  );

  const title = coach.chanceOf(who(match, seat));
  const onclick = ({ clientX, currentTarget }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const near = (step) => Math.abs((width * step) / last + left - clientX) < 6;
    go(faults.find(({ step }) => near(step))?.step ?? Math.round(((clientX - left) / width) * last));
  };
  const plot = el(
    "div",
    { class: "plot", role: "img", "aria-label": title, onclick },
    half(seat, 0),
    half(1 - seat, 50),
    rounds,
    el("span", { class: "now", style: `left: ${x(at)}%` }),
    faults.map(dot),
  );
  const scale = el(
    "div",
    { class: "scale", "aria-hidden": "true" },
    [1, 0.5, 0].map((level) => el("span", {}, percent(level, 0))),
  );
  const axis = el("span", { class: "axis", "aria-hidden": "true" }, t.roundHeading);
  return panel(
    "graph",
    `${title}: ${percent(chance(at), 0)}`,
    el("div", { class: "chart" }, scale, plot, axis),
    faults.length > 0 && el("p", { class: "note" }, key(seat), key(1 - seat), coach.marks),
    el("p", { class: "note" }, coach.hindsight),
  );
}
