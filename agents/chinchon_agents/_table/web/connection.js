// Keeping `match` and `status` as the server has them.

import { data } from "dom";
import { look } from "requests";

const [SOON, LATER] = [120, 1000]; // milliseconds between looks: while the server is at work, and otherwise

export class Connection {
  match = data.match;
  status = data.status;
  offline = false;
  behind = false; // whether the server has gone on to another match, while a finished one stays here
  #timer = null;
  #asked = 0;
  #heard = 0;

  /** `changed(another)` is called on any news. `another` says that the steps were replaced, and not just added to. */
  constructor(changed) {
    this.changed = changed;
    document.addEventListener("visibilitychange", () => this.#look());
    this.#plan();
  }

  /** Send an order about the match as it stands here. Resolves to { answer }, or if it was not done to { broke }. */
  send(path, fields = {}) {
    const body = JSON.stringify({ ticket: this.status.ticket, ...fields });
    return this.#ask(path, { method: "POST", headers: { "Content-Type": "application/json" }, body });
  }

  /** An order may take long, as a hint does. It is the looks in between that find out a server that hangs. */
  async #ask(path, options) {
    const turn = ++this.#asked;
    const address = `${path}?${new URLSearchParams({ match: this.status.match, since: this.match.steps.length })}`;
    try {
      const response = options && (await fetch(address, options).catch(() => null));
      const news = options ? response?.ok && (await response.json().catch(() => null)) : await look(address);
      if (news) this.#take(news, turn, path === "/new");
      else if (response) await this.#ask("/state");
      else if (turn > this.#heard) this.#setOffline();
      return news || { broke: response?.status >= 500 };
    } finally {
      this.#plan();
    }
  }

  #take({ status, match, since }, turn, asked) {
    const another = status.match !== this.status.match;
    const steps = [...this.match.steps.slice(0, since), ...match.steps];
    // Answers can overtake each other. Of two, the one with more steps is newer, or else the one asked for later.
    const gained = another ? 0 : steps.length - this.match.steps.length;
    if (gained < 0 || (gained === 0 && turn < this.#heard) || (another && since > 0)) return;
    const behind = another && !asked && this.match.result !== "unfinished";
    const news = this.offline || (behind ? !this.behind : JSON.stringify(status) !== JSON.stringify(this.status));
    if (!behind) [this.match, this.status, this.#heard] = [{ ...match, steps }, status, turn];
    [this.offline, this.behind] = [false, behind];
    if (news) this.changed(another && !behind);
  }

  #setOffline() {
    if (this.offline) return;
    this.offline = true;
    this.changed(false);
  }

  #plan() {
    const { status, match, offline } = this;
    const botsTurn = match.steps.at(-1).mover === 1 - match.seat && !status.botFault;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#look(), botsTurn && !offline ? SOON : LATER);
  }

  #look() {
    if (!document.hidden) this.#ask("/state");
  }
}
