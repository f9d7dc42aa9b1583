// The dialog that lists the matches in the record.

import { coach } from "advice-words";
import { el, fill, link } from "dom";
import { number } from "language";
import { look } from "requests";
import { openDialog } from "shell";
import { nameIn, who } from "story";
import { host } from "table-words";
import { t } from "words";

export const addressOf = (key, reviewed) => `/matches/${key}${reviewed ? "/review" : ""}`;

function entry(match, place, all) {
  const { key, scores, winner, result } = match;
  const outcome = winner === null ? t[result] : t.won(who(match, winner));
  const sides = scores.map((score, seat) => [seat > 0 && " · ", nameIn(match, seat), ` ${number(score)}`]);
  return el(
    "li",
    { value: all.length - place },
    el("div", {}, el("strong", {}, sides), el("p", { class: "note" }, outcome)),
    link(`replay-${place}`, host.replay, addressOf(key)),
    link(`review-${place}`, coach.review, addressOf(key, true)),
  );
}

export async function showMatches(notice = null) {
  const list = el("ol", { class: "matches" }, el("li", { class: "waiting" }, "…"));
  openDialog(host.matches, notice && el("p", { class: "warning" }, notice), list);
  const matches = await look("/matches", 30);
  fill(list, matches?.length ? matches.map(entry) : el("li", {}, matches ? host.noMatches : host.unlisted));
}
