// The dialog that starts a new match.

import { order } from "chooser";
import { el } from "dom";
import { closeDialog, openDialog } from "shell";
import { host } from "table-words";
import { t } from "words";

/** `start` is called with the opponent's place in the server's list. */
export function chooseOpponent({ opponents, against, nextRules }, inProgress, start) {
  const ladder = Object.keys(host.ladder);
  const choice = (name, place) => {
    const level = ladder.indexOf(name) + 1;
    const pips =
      level > 0 &&
      el("span", { class: "level", role: "img", "aria-label": host.level(level, ladder.length) }, "●".repeat(level));
    const label = [
      el("strong", {}, name),
      pips,
      el("span", { class: "note" }, level ? host.ladder[name] : host.ownBot),
    ];
    const choose = () => {
      closeDialog();
      start(place);
    };
    return order(`opponent-${place}`, label, choose, { class: !level && "own", autofocus: name === against });
  };
  openDialog(
    host.chooseOpponent,
    inProgress && el("p", {}, host.abandons),
    el("div", { class: "ladder" }, opponents.map(choice)),
    nextRules && el("p", { class: "note" }, `${t.houseRules}: ${nextRules.replaceAll(",", ", ")}`),
  );
}
