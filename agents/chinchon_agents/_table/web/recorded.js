// A match of the table's record: its replay, which also stands in for its review until that is ready.

import { percent } from "advice";
import { coach } from "advice-words";
import { button, data, el, link } from "dom";
import { addressOf } from "matches";
import { look } from "requests";
import { drawHeader, drawPanels, onKeys } from "shell";
import { host } from "table-words";
import { Viewer } from "viewer";
import { t } from "words";

const PAUSE = 300; // milliseconds between looks

const viewer = new Viewer(data.match, redraw);
let progress = { running: true, fraction: 0 };

async function follow() {
  progress = await look(`${addressOf(data.key)}/progress`);
  if (progress && !progress.running && !progress.failed) return location.reload();
  redraw();
  if (!progress?.failed) setTimeout(follow, PAUSE);
}

function news() {
  if (!progress) return `${host.offline}. ${host.offlineAtEnd}`;
  if (progress.failed) return host.broke;
  return [host.reviewing(percent(progress.fraction, 0)), el("progress", { value: progress.fraction })];
}

function redraw() {
  const actions = link("table", `← ${coach.toTable}`, "/");
  drawHeader({ title: viewer.title, rules: data.match.rules, keys: t.replayKeys, redraw, actions });
  viewer.draw({ warning: data.reviewing && news() });
  drawPanels(
    !data.reviewing && link("review", host.review, addressOf(data.key, true) + location.hash, "primary"),
    progress?.failed && button("retry", host.retry, () => location.reload(), { class: "primary" }),
    viewer.views(),
    viewer.sheets(),
  );
}

onKeys(() => viewer.keys);
redraw();
if (data.reviewing) follow();
