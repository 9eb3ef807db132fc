// Actions on their way to the server: sent in order, kept in the browser until they are committed,
// and sent again after a lost connection or a reload. The server counts each key once.

import { ask, newKey, sleep } from "./api.js";

const RETRY_MS = 1000;
const ACTIONS_A_REQUEST = 20;

export class Outbox extends EventTarget {
  tab = newKey();
  problem = null; // why the last try failed
  receipts = []; // those with something to tell, until an editor takes them
  #waiting;
  #prefix;
  #route;
  #count = 0;
  #sending = null;

  constructor(name, route = "save") {
    super();
    this.#route = route;
    this.#prefix = `wardlens-outbox-${name}-`;
    // What a tab left unsent. If that tab is still open both send it, which does no harm.
    const names = Object.keys(localStorage).filter((key) => key.startsWith(this.#prefix));
    this.#waiting = names
      .sort()
      .map((key) => ({ name: key, action: JSON.parse(localStorage[key]) }));
    addEventListener("beforeunload", (event) => this.problem && event.preventDefault());
  }

  get size() {
    return this.#waiting.length;
  }

  get actions() {
    return this.#waiting.map(({ action }) => action);
  }

  holds(imageId) {
    return this.actions.some((action) => action.image === imageId);
  }

  /** Returns the action's key. */
  add(content) {
    const action = { ...content, key: newKey(), tab: this.tab };
    const name = `${this.#prefix}${Date.now()}-${String(this.#count++).padStart(7, "0")}-${this.tab}`;
    this.#waiting.push({ name, action });
    try {
      localStorage.setItem(name, JSON.stringify(action));
    } catch {
      // The browser's store is full. The action is still sent, and "Saved" still waits for it.
    }
    this.flush();
    this.dispatchEvent(new Event("change"));
    return action.key;
  }

  /** Resolves when everything is saved. */
  flush() {
    if (this.size) this.#sending ??= this.#send();
    return this.#sending;
  }

  async #send() {
    while (this.size) {
      const batch = this.#waiting.slice(0, ACTIONS_A_REQUEST);
      try {
        const receipts = await ask(this.#route, { actions: batch.map(({ action }) => action) });
        this.#waiting.splice(0, batch.length);
        for (const { name } of batch) localStorage.removeItem(name);
        const answered = receipts.map((receipt, at) => ({ ...receipt, action: batch[at].action }));
        this.receipts.push(...answered.filter(({ refusal, remark }) => refusal || remark));
        this.problem = null;
      } catch (error) {
        this.problem = error.message;
      }
      this.dispatchEvent(new Event("change"));
      if (this.problem) await sleep(RETRY_MS);
    }
    this.#sending = null;
  }
}
