// The dialog that starts a new match.

import { order } from "chooser";
import { breakable, el } from "dom";
import { closeDialog, houseRules, openDialog } from "shell";
import { botName } from "story";
import { host } from "table-words";

/** `start` is called with the opponent's place in the server's list. */
export function chooseOpponent({ opponents, against, nextRules }, inProgress, start) {
  const ladder = Object.keys(host.ladder);
  const choice = (name, place) => {
    const level = ladder.indexOf(name) + 1;
    const pips =
      level > 0 &&
      el("span", { class: "level", role: "img", "aria-label": host.level(level, ladder.length) }, "●".repeat(level));
    const label = [
      el("strong", { class: "name" }, breakable(botName(name))),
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
    houseRules(nextRules),
  );
}
