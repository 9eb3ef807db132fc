// Photos on their way to the server. Like the outbox's actions they are kept in the browser until
// they are stored, and sent again after a lost connection or a reload.

import { newKey, Refusal, sleep } from "../../editor/code/api.js";
import { ask, outbox, queryOf, visitor } from "./visit.js";

const RETRY_MS = 2000;
const STORE = "photos";

const answerOf = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** Gives null if the browser's store is full or forbidden. The photo is then still sent. */
async function inStore(action) {
  try {
    const opening = indexedDB.open(`wardlens-${visitor.outbox}`);
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE, { keyPath: "photo" });
    const database = await answerOf(opening);
    const store = database.transaction(STORE, "readwrite").objectStore(STORE);
    return await answerOf(action(store)).finally(() => database.close());
  } catch {
    return null;
  }
}

class Uploads extends EventTarget {
  waiting = [];
  problem = null; // why the last try failed
  refusals = []; // until a screen takes them
  #sending = null;

  async resume() {
    this.waiting = (await inStore((store) => store.getAll())) ?? [];
    this.waiting.sort((first, second) => first.at - second.at);
    this.#flush();
  }

  /** Returns the photo's key once the phone has it safe. */
  async add(inspection, file, insteadOf = null) {
    const bytes = await file.arrayBuffer(); // the camera's own file may not outlast the page
    const upload = { inspection, photo: newKey(), instead_of: insteadOf, bytes, at: Date.now() };
    await inStore((store) => store.put(upload));
    this.waiting.push(upload);
    this.#flush();
    this.dispatchEvent(new Event("change"));
    return upload.photo;
  }

  #flush() {
    if (this.waiting.length) this.#sending ??= this.#send();
  }

  async #send() {
    while (this.waiting.length) {
      const { bytes, inspection, photo, instead_of } = this.waiting[0];
      await outbox.flush(); // the inspection's start may still be in it
      this.problem = null;
      try {
        const query = queryOf({ inspection, photo, instead_of, tab: outbox.tab });
        await ask(`photo?${query}`, new Blob([bytes]));
      } catch (error) {
        if (error instanceof Refusal) this.refusals.push(error.message);
        else this.problem = error.message;
      }
      if (!this.problem) {
        await inStore((store) => store.delete(photo));
        this.waiting.shift();
      }
      this.dispatchEvent(new Event("change"));
      if (this.problem) await sleep(RETRY_MS);
    }
    this.#sending = null;
  }
}

export const uploads = new Uploads();
