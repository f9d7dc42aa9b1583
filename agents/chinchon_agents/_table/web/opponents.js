// The dialog that starts a new match.

import { order } from "chooser";
import { breakable, el, fill } from "dom";
import { closeDialog, houseRules, openDialog } from "shell";
import { botName } from "story";
import { host } from "table-words";
import { t } from "words";

/** `start` is called with the places of the opponent and of the rules in the server's lists. */
export function chooseOpponent({ opponents, against, ruleSets, nextRules }, inProgress, start) {
  const ladder = Object.keys(host.ladder);
  const choice = (name, place, rules) => {
    const level = ladder.indexOf(name) + 1;
    const fits = level > 0 || ruleSets[rules].ownBotFits;
    const pips =
      level > 0 &&
      el("span", { class: "level", role: "img", "aria-label": host.level(level, ladder.length) }, "●".repeat(level));
    const label = [
      el("strong", { class: "name" }, breakable(botName(name))),
      pips,
      el("span", { class: "note" }, level ? host.ladder[name] : fits ? host.ownBot : host.otherDeck),
    ];
    const choose = () => {
      closeDialog();
      start(place, rules);
    };
    return order(`opponent-${place}`, label, fits && choose, { class: !level && "own", autofocus: name === against });
  };
  const options = ruleSets.map(({ name }, place) => el("option", { value: place }, host.ruleSets[name] ?? t.houseRules));
  const [picker, rest] = [el("select", { "data-key": "rules" }, options), el("div", {})];
  const show = () => {
    const rules = Number(picker.value);
    const choices = opponents.map((name, place) => choice(name, place, rules));
    fill(rest, el("div", { class: "ladder" }, choices), houseRules(ruleSets[rules].changes));
  };
  picker.value = nextRules;
  picker.addEventListener("change", show);
  show();
  openDialog(
    host.chooseOpponent,
    inProgress && el("p", {}, host.abandons),
    el("label", { class: "rule-set" }, host.rules, picker),
    rest,
  );
}
