// The page of a review: the replay, with the graph, luck and skill, and each decision's price.

import { advicePanel, inWords, percent, points } from "advice";
import { coach } from "advice-words";
import { chip } from "cards";
import { address, button, data, el, link, setAddress, spoken } from "dom";
import { graph } from "graph";
import { capital } from "language";
import { Lesson } from "lesson";
import { drawHeader, drawPanels, onKeys, panel, showTable } from "shell";
import { nameIn, verdict, who } from "story";
import { Viewer } from "viewer";
import { t } from "words";

const MARKS = { inaccuracy: "?!", mistake: "?", blunder: "??" };
const SEATS = [0, 1];
const NOTABLE_LUCK = 0.1;

const { match, review } = data;
const pristine = document.documentElement.cloneNode(true);
const decisionAt = new Map(); // by the step that it led to
match.steps.forEach(({ move }, step) => {
  if (move) decisionAt.set(step, { ...review.decisions[decisionAt.size], step, played: move });
});
const faults = [...decisionAt.values()].filter(({ grade }) => grade).sort((x, y) => y.cost - x.cost);
const faultsOf = (seat) => faults.filter((fault) => fault.seat === seat);
const person = SEATS.find((seat) => who(match, seat).you);
const ownFaults = person === undefined ? faults : faultsOf(person);
const gain = (share) => percent(share, 0, { signDisplay: "exceptZero" });

let lesson = addressedLesson();
addEventListener("hashchange", () => (lesson = addressedLesson())); // before the viewer hears of it, and draws
const viewer = new Viewer(match, redraw);

function addressedLesson() {
  const [series, single] = ["learn", "try"].map((name) => faults.find(({ step }) => step + 1 === +address().get(name)));
  return series ? lessonOn(faultsOf(series.seat), series) : single && lessonOn([single], single);
}

/** Leaving a mistake that is still unanswered keeps the other hand hidden. */
function lessonOn(chosen, first) {
  return new Lesson(match, chosen, first, redraw, ({ step, seat, answered }) => {
    lesson = null;
    viewer.go(step, answered ? viewer.view : seat);
  });
}

function learn(chosen) {
  lesson = lessonOn(chosen, chosen.find(({ answered }) => !answered) ?? chosen[0]);
  setAddress(lesson.fields, "pushState");
  redraw();
  showTable();
}

function mark(step) {
  const { grade } = decisionAt.get(step);
  return (
    grade &&
    el(
      "strong",
      { class: grade, title: coach.grade(grade) },
      el("span", { "aria-hidden": "true" }, MARKS[grade]),
      spoken(coach.grade(grade)),
    )
  );
}

function summary() {
  const line = (label, cell, kind) =>
    el(
      "tr",
      {},
      el("th", { scope: "row", class: kind }, label),
      SEATS.map((seat) => el("td", {}, cell(seat))),
    );
  const table = el(
    "table",
    {},
    el(
      "tr",
      {},
      el("td"),
      SEATS.map((seat) => el("th", { scope: "col" }, nameIn(match, seat))),
    ),
    review.luck && line(coach.luck, (seat) => gain(review.luck[seat])),
    line(coach.lost, (seat) => [
      percent(review.lost[seat], 0),
      el("small", {}, ` ±${points(review.lostMargin[seat], 0)}`),
    ]),
    Object.entries(MARKS).map(([grade, sign]) =>
      line(
        `${capital(coach.grade(grade, 2))} ${sign}`,
        (seat) => faultsOf(seat).filter((fault) => fault.grade === grade).length,
        grade,
      ),
    ),
  );
  const note = el(
    "p",
    { class: "note" },
    review.luck && `${coach.noSum} `,
    coach.margins,
    review.otherRules && ` ${coach.otherRules}`,
  );
  return panel("summary", review.luck ? coach.luckAndSkill : coach.skill, table, note);
}

function invitation(seat, key) {
  const own = faultsOf(seat);
  if (!own.length) return el("p", { class: "note" }, coach.flawless(who(match, seat)));
  return button(`${key}-${seat}`, `${coach.learn(who(match, seat))} (${own.length})`, () => learn(own), {
    class: "primary learn",
  });
}

/** The first step tells the match in brief, since on a phone the panels are out of sight. */
function opening() {
  const { luck, lost, lostMargin } = review;
  const [luckier, better] = [luck && +(luck[1] > luck[0]), +(lost[1] < lost[0])];
  const details = [
    luck && (luck[luckier] < NOTABLE_LUCK ? coach.evenLuck : coach.luckier(who(match, luckier), gain(luck[luckier]))),
    lost[1 - better] - lost[better] <= Math.hypot(...lostMargin)
      ? coach.evenPlay
      : coach.playedBetter(who(match, better), percent(lost[better], 0), percent(lost[1 - better], 0)),
    ownFaults.length > 0 && worst(ownFaults[0]),
  ];
  const words = { headline: verdict(match).title, details, final: true };
  return { words, control: person !== undefined && ownFaults.length ? invitation(person, "begin") : null };
}

function worst({ seat, step, played, cost }) {
  const before = match.steps[step - 1];
  return coach.worst(who(match, seat), inWords(played, before), before.round, percent(cost));
}

function mistakes() {
  const rows = ownFaults.map(({ seat, step, played: { verb, card }, grade, cost }) => {
    const label = [
      el("span", {}, person === undefined && [nameIn(match, seat), ", "], t.round(match.steps[step].round)),
      el("span", {}, `${coach.orders[verb]} `, verb !== "draw" && chip(card)),
      el("strong", { class: grade }, percent(cost)),
    ];
    const attributes = { class: "row", "aria-current": step === viewer.at && "true" };
    return button(`fault-${step}`, label, () => viewer.go(step), attributes);
  });
  return rows.length > 0 && panel("mistakes", coach.worstFirst, el("div", { class: "list" }, rows));
}

/** The page as it came, less its way back to the table. It needs no server. */
function save() {
  pristine.querySelector("#data").textContent = JSON.stringify({ ...data, table: null }).replaceAll("<", "\\u003c");
  const file = new Blob(["<!doctype html>\n", pristine.outerHTML], { type: "text/html" });
  el("a", { href: URL.createObjectURL(file), download: "chinchon-review.html" }).click();
}

const judged = ({ grade, cost }) => coach.graded(capital(coach.grade(grade)), percent(cost));

function decisionPanel(decision) {
  if (!decision || !viewer.sees(decision.seat)) return null;
  const { grade, answered, advice, step, played } = decision;
  if (!grade || answered) return advicePanel(coach.thisMove, advice, match.steps[step - 1], { played });
  const reveal = () => {
    decision.answered = true;
    redraw();
  };
  const choices = [
    button("try", coach.tryAgain, () => learn([decision]), { class: "primary" }),
    button("reveal", coach.answer, reveal),
  ];
  return panel(
    "advice",
    coach.thisMove,
    el("p", { class: ["verdict", grade] }, judged(decision)),
    el("div", { class: "pair" }, choices),
  );
}

function redraw() {
  const actions = data.table && [
    link("table", `← ${coach.toTable}`, data.table),
    button("save", coach.save, save, { title: coach.saveAs }),
  ];
  drawHeader({
    title: `${coach.review}: ${viewer.title}`,
    rules: match.rules,
    keys: lesson ? coach.choosingKeys : t.replayKeys,
    redraw,
    actions,
  });
  if (lesson) return lesson.draw();
  const decision = decisionAt.get(viewer.at);
  viewer.draw({ remark: decision?.grade && judged(decision), opening: opening() });
  const [moves, scores] = viewer.sheets(mark);
  const chart = graph(viewer, review.chances, faults);
  chart.append(...(person === undefined ? SEATS : [person]).map((seat) => invitation(seat, "learn")));
  drawPanels(
    chart,
    viewer.at ? [moves, decisionPanel(decision), mistakes(), summary()] : [mistakes(), summary(), moves],
    viewer.views(),
    scores,
  );
}

onKeys(() => (lesson ?? viewer).keys);
redraw();
