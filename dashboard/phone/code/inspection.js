// One inspection as this phone knows it. The server does the counting, so an answer shows as "on
// its way" until the server's count has it.

import { Refusal } from "../../editor/code/api.js";
import { uploads } from "./uploads.js";
import { ask, outbox } from "./visit.js";

const LOOK_EVERY_MS = 5000;

export class Inspection {
  state = null;
  gone = null; // why it cannot be shown
  offline = null; // why the last look failed
  reason = ""; // for amending it, once it is finished
  searches = new Map(); // from a photo's key to why its search failed, or null while it runs
  #answers;
  #photos;
  #looking = Promise.resolve();
  #onChange;

  constructor(key, onChange, signal) {
    this.key = key;
    this.#onChange = onChange;
    this.#answers = outbox.actions.filter(({ inspection }) => inspection === key);
    this.#photos = this.#unsentPhotos();
    const look = () => document.hidden || this.refresh();
    const timer = setInterval(look, LOOK_EVERY_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
    document.addEventListener("visibilitychange", look, { signal });
    for (const queue of [outbox, uploads]) {
      queue.addEventListener("change", () => this.#sent(), { signal });
    }
  }

  get editable() {
    return !this.state.finished || Boolean(this.reason);
  }

  get isSendingPhoto() {
    return this.#photos.length > 0;
  }

  get isSearching() {
    return [...this.searches.values()].includes(null);
  }

  /** The doubts that have no answer on its way. */
  get doubts() {
    if (this.state.finished) return [];
    return this.state.doubts.filter(
      ({ line, object }) => !this.awaits("line", line) && !this.awaits("object", object),
    );
  }

  /** Whether an answer about this line or object is on its way. */
  awaits(what, number) {
    return this.#answers.some((answer) => answer[what] === number);
  }

  line(number) {
    return this.state.lines.find((line) => line.number === number);
  }

  lineOf(name) {
    return this.state.lines.find((line) => line.name === name);
  }

  get objects() {
    return this.state.photos.flatMap((photo) => photo.objects);
  }

  object(number) {
    return this.objects.find((object) => object.number === number);
  }

  photoOf(number) {
    return this.state.photos.find(({ objects }) => objects.some((each) => each.number === number));
  }

  act(verb, details = {}) {
    const action = { verb, inspection: this.key, reason: this.reason, ...details };
    this.#answers.push({ ...action, key: outbox.add(action) });
    this.#onChange();
  }

  /** Takes a step that must not wait in the outbox, because it holds for what is shown now. */
  async actNow(action) {
    const actions = [{ ...action, inspection: this.key, tab: outbox.tab }];
    const [{ refusal }] = await ask("save", { actions });
    await this.refresh();
    if (refusal) throw new Error(refusal);
  }

  /** Resolves when the server has every answer and its count is shown. */
  async catchUp() {
    if (this.isSendingPhoto) throw new Error("A photo is still on its way. Finish when it is in.");
    if (!outbox.problem) {
      const failed = new Promise((resolve) => {
        outbox.addEventListener("change", () => outbox.problem && resolve());
      });
      await Promise.race([outbox.flush(), failed]);
      await this.refresh();
    }
    const problem = outbox.problem ?? this.offline;
    if (problem) throw new Error(`${problem} Nothing is lost: finish when it answers again.`);
  }

  async outline(photo, { x, y }) {
    const number = await ask("outline", { inspection: this.key, photo, x, y, tab: outbox.tab });
    await this.refresh();
    return number;
  }

  async search(photo) {
    this.searches.set(photo, null);
    this.#onChange();
    const failure = await ask("search", { inspection: this.key, photo }).catch((error) => error);
    await this.refresh();
    // Without a connection it is simply tried again, at the next look that gets through.
    if (failure && !this.offline) this.searches.set(photo, failure.message);
    else this.searches.delete(photo);
    this.#onChange();
  }

  /** Looks happen one after another, so an older answer never replaces a newer one. */
  refresh() {
    this.#looking = this.#looking.then(() => this.#look());
    return this.#looking;
  }

  async #look() {
    const unsent = new Set(outbox.actions.map(({ key }) => key));
    const saved = this.#answers.filter(({ key }) => !unsent.has(key));
    const stored = this.#photos.filter((photo) => !uploads.waiting.includes(photo));
    const isStarting = this.#answers.some(({ verb, key }) => verb === "start" && unsent.has(key));
    try {
      if (!isStarting) this.state = await ask("show", { inspection: this.key });
      this.#answers = this.#answers.filter((answer) => !saved.includes(answer));
      this.#photos = this.#photos.filter((photo) => !stored.includes(photo));
      this.offline = null;
      this.#searchNewPhotos();
    } catch (error) {
      this[error instanceof Refusal ? "gone" : "offline"] = error.message;
    }
    this.#onChange();
  }

  #searchNewPhotos() {
    if (!this.state?.model || this.state.finished) return;
    for (const { key, picture, searched } of this.state.photos) {
      if (picture && !searched && !this.searches.has(key)) this.search(key);
    }
  }

  #sent() {
    this.#photos = [...new Set([...this.#photos, ...this.#unsentPhotos()])];
    if (!outbox.size) this.refresh();
    this.#onChange();
  }

  #unsentPhotos() {
    return uploads.waiting.filter(({ inspection }) => inspection === this.key);
  }
}
