// The page of `chinchon serve`. The server may be several steps ahead: they are shown one by one, at a person's pace.

import { advicePanel, badges, percent, recommended } from "advice";
import { coach } from "advice-words";
import { drawBoard } from "board";
import { Chooser, order } from "chooser";
import { Connection } from "connection";
import { button, data, remembered } from "dom";
import { addressOf, showMatches } from "matches";
import { chooseOpponent } from "opponents";
import { moveList, scoreSheet } from "sheets";
import { closeDialog, drawControls, drawHeader, drawPanels, onKeys, say, showTable } from "shell";
import { told, who } from "story";
import { host } from "table-words";
import { t } from "words";

const PACE = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 600; // milliseconds a step

const server = new Connection(update);
const me = server.match.seat;
const sees = (seat) => seat === me;

let shown = null; // the latest step that the person has been shown
let earlier = null; // a step before that one, while they look back
let turn = null; // { chooser, hint, hinting, sent }, while it is their move
let pacer = null;
let broke = false;
let justOpened = true;

const last = () => server.match.steps.length - 1;
const myLastMove = () => server.match.steps.findLastIndex(({ move }) => move?.seat === me);
const isOver = () => server.match.result !== "unfinished" && shown === last();
const handsAt = (step) => JSON.stringify(server.match.steps[step].hands);

/** A page opens at the latest step, unless there is a showdown on the way that this tab has not yet moved on from. */
function opening() {
  const [since, passed] = [myLastMove(), remembered("sessionStorage", "showdown")];
  const unseen = server.match.steps.findLastIndex(({ showdown }, step) => showdown && step >= since);
  return since < 0 ? 0 : unseen < 0 || handsAt(unseen) === passed ? last() : unseen;
}

function update(anotherMatch) {
  if (anotherMatch) {
    [shown, earlier, justOpened] = [null, null, true];
    closeDialog();
  }
  show(shown === null ? opening() : Math.max(shown, myLastMove()));
}

function show(step) {
  if (step !== shown) {
    clearTimeout(pacer);
    [shown, turn, pacer, broke] = [step, null, null, false];
  }
  const { showdown, mover } = server.match.steps[shown];
  if (shown < last() && !showdown) pacer ??= setTimeout(() => show(shown + 1), PACE);
  if (shown === last() && mover === me) turn ??= { chooser: new Chooser(server.match.steps[shown], play, redraw) };
  redraw();
}

async function send(path, fields) {
  const reply = await server.send(path, fields);
  broke = Boolean(reply.broke);
  return reply.answer;
}

async function play({ verb, card }) {
  const now = turn;
  if (now.sent) return;
  [now.sent, justOpened] = [true, false];
  await send("/move", { move: card ? `${verb} ${card}` : verb });
  now.sent = false;
  if (broke) redraw();
}

async function askHint() {
  const now = turn;
  now.hinting = true;
  redraw();
  now.hint = await send("/hint");
  now.hinting = false;
  redraw();
}

function nextRound() {
  remembered("sessionStorage", "showdown", handsAt(shown));
  show(shown + 1);
}

function lookAt(step) {
  earlier = step < shown ? Math.max(step, 0) : null;
  redraw();
  showTable();
}

function newMatch() {
  if (server.behind) return location.reload();
  const inProgress = server.match.result === "unfinished" && myLastMove() >= 0;
  chooseOpponent(server.status, inProgress, (opponent, rules) => send("/new", { opponent, rules }));
}

/** What the bar says and offers at this moment, with the keys that go with that. */
function moment() {
  const { match, status, offline } = server;
  const bot = who(match, 1 - me).name;
  const story = told(match, earlier ?? shown, sees, earlier === null && isOver());
  const another = order("another", server.behind ? host.nextMatch : host.newMatch, newMatch);
  const offer = (key, label, action, ...others) => ({
    controls: [order(key, label, action, { class: "primary" }), others],
    keys: { Enter: action, " ": action },
  });
  const trouble = (headline, why) => ({ headline, details: [why], tone: "bad" });

  if (earlier !== null)
    return { words: { ...story, headline: host.earlier }, ...offer("present", host.toPresent, () => lookAt(shown)) };
  if (offline)
    return { words: trouble(host.offline, isOver() && !status.diskFault ? host.offlineAtEnd : host.whyOffline) };
  if (status.botFault === "absent")
    return { words: trouble(host.absent(bot), host.whyAbsent(status.against)), controls: another };
  if (isOver()) {
    const review = () => location.assign(addressOf(status.key, true));
    return { words: story, ...offer("review", host.review, review, another) };
  }
  if (match.steps[shown].showdown) return { words: story, ...offer("onwards", host.nextRound, nextRound) };
  if (turn) return myMove(story);
  if (status.botFault && shown === last()) {
    return {
      words: trouble(host.failed(bot), host.whyFailed),
      ...offer("retry", host.retry, () => send("/retry"), another),
    };
  }
  const idle = [coach.orders.take, coach.orders.draw, host.hint].map((label) => order(null, label, null));
  return {
    words: { ...story, headline: host.thinking(bot), ...(status.slow && { details: [host.slow] }) },
    controls: idle,
  };
}

function myMove(story) {
  const { chooser, hint, hinting } = turn;
  const advised = hint && [recommended(hint, chooser.step), coach.chanceThen(percent(hint.moves[0].value, 0))];
  const details = hinting ? [host.slowHint] : advised || story.details;
  const ask = !hint && !hinting && askHint;
  return {
    words: { headline: host[chooser.step.must], details: [...details, chooser.prompt] },
    controls: [chooser.buttons, order("hint", host.hint, ask, { class: hinting && "waiting" })],
    keys: { ...chooser.keys, h: ask, p: ask },
    board: { choosing: chooser, ...(hint && { badge: badges(hint) }) },
    panel: hint && advicePanel(host.hint, hint, chooser.step, { lifted: chooser.card }),
  };
}

function redraw() {
  const { match, status } = server;
  const [at, steps] = [earlier ?? shown, match.steps.slice(0, shown + 1)];
  const { words, controls, board, panel } = moment();
  const warnings = [
    status.diskFault && host.diskFault(status.diskFault),
    broke && host.broke,
    status.replaced && justOpened && host.replaced(who(match, 1 - me).name),
    status.unasked && justOpened && host.unasked,
  ];
  drawHeader({
    title: t.against(who(match, me).name, who(match, 1 - me).name),
    rules: match.rules,
    keys: [...coach.choosingKeys, ...host.keys],
    actions: order("new", host.newMatch, !server.offline && newMatch),
    redraw,
  });
  drawBoard(match, at, { bottom: me, sees, over: at === shown && isOver(), ...board });
  say({ ...words, warning: warnings.filter(Boolean).join(" ") });
  drawControls(controls);
  drawPanels(
    panel,
    scoreSheet(match, steps, at, (_, end) => lookAt(end)),
    moveList(match, steps, at, { sees, go: lookAt }),
    button("matches", host.matches, () => showMatches()),
  );
}

onKeys(() => ({
  ArrowUp: () => lookAt((earlier ?? shown) - 1),
  ArrowDown: () => lookAt((earlier ?? shown) + 1),
  ...(earlier !== null && { Escape: () => lookAt(shown) }),
  ...moment().keys,
}));
update(false);
if (data.lost) {
  history.replaceState(null, "", "/");
  showMatches(host.lost);
}
