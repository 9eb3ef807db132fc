// One choice of files on its way to the server: their bytes end to end, a piece at a time.

import { ask, newKey, Refusal, sleep } from "/editor/code/api.js";

const SMALLEST_PIECE = 2 ** 16;
const FIRST_PIECE = 2 ** 19;
const LARGEST_PIECE = 2 ** 24; // that the server takes
const PIECE_MS = 1000; // which pieces are sized to take, so that a cut loses little
const SILENCE_MS = 30_000; // after which a piece counts as lost
const LONGEST_PAUSE_MS = 5000;

/** Repeats a request until it is answered or refused. `onFault` can throw to give up. */
export async function persist(attempt, onFault = () => {}) {
  for (let pause = 250; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    try {
      return await attempt();
    } catch (fault) {
      if (fault instanceof Refusal) throw fault;
      await onFault(fault);
      await sleep(pause);
    }
  }
}

async function sha256(blob) {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await blob.arrayBuffer()));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** The server describes it by `key`, `title`, `count`, `size`, `arrived` and `isWhole`. */
export class Upload {
  done = 0; // bytes that the server is known to have as they are in these files
  bytesAMs = null;
  hasChanged = false; // since the same names were chosen before
  fault = null; // what it waits to pass
  refusal = null; // what it has stopped for

  #chosen;
  #bytes;
  #piece = FIRST_PIECE;
  #isCancelled = false;
  #onChange;

  constructor(onChange, chosen = null) {
    this.#onChange = onChange;
    this.#chosen = chosen;
    this.key = newKey();
  }

  /** An upload from before a reload has lost its files. */
  get hasFiles() {
    return this.#chosen !== null;
  }

  get isStopped() {
    return !this.isWhole && Boolean(this.refusal || !this.hasFiles);
  }

  get isComparing() {
    return this.done < this.arrived && Boolean(crypto.subtle);
  }

  async begin(purpose, shown) {
    const files = this.#chosen.map(({ name, file }) => ({
      name: name.toWellFormed?.() ?? name,
      size: file.size,
    }));
    this.#bytes = new Blob(this.#chosen.map(({ file }) => file));
    const choice = { upload: this.key, purpose, shown, files };
    Object.assign(this, await this.#persist(() => this.#ask("begin", choice)));
  }

  /** Sends what the server lacks. After a refusal, it can be called again. */
  async send() {
    this.refusal = null;
    this.#onChange();
    try {
      while (this.done < this.size) await this.#persist(() => this.#advance());
      await this.#persist(() => this.#ask("finish", { upload: this.key }));
      this.isWhole = true;
    } catch (refusal) {
      this.refusal = refusal.message;
    }
    this.#onChange();
  }

  stop() {
    this.#isCancelled = true;
  }

  async #advance() {
    const { key: upload, done: start, isComparing } = this;
    const end = Math.min(start + this.#piece, isComparing ? this.arrived : this.size);
    const piece = this.#bytes.slice(start, end);
    const began = performance.now();
    try {
      if (isComparing && (await this.#isOnServer(start, piece))) this.done = end;
      else {
        this.hasChanged ||= isComparing;
        const route = `piece?${new URLSearchParams({ upload, start })}`;
        this.done = await this.#ask(route, piece, AbortSignal.timeout(SILENCE_MS));
        // The server names an earlier place if it has lost what lay after that.
        if (this.done < end) this.arrived = this.done;
      }
    } catch (fault) {
      this.#piece = Math.max(SMALLEST_PIECE, Math.floor(this.#piece / 4));
      await this.#requireReadable(start, end);
      throw fault;
    }
    this.#pace(piece.size / Math.max(1, performance.now() - began));
  }

  /** A name, a size and a date can all stay the same when a file changes, so bytes are compared. */
  async #isOnServer(start, piece) {
    const range = { upload: this.key, start, length: piece.size };
    const [theirs, ours] = await Promise.all([this.#ask("digest", range), sha256(piece)]);
    return theirs === ours;
  }

  #pace(bytesAMs) {
    this.bytesAMs = 0.8 * (this.bytesAMs ?? bytesAMs) + 0.2 * bytesAMs;
    const fitting = Math.min(Math.round(bytesAMs * PIECE_MS), 2 * this.#piece, LARGEST_PIECE);
    this.#piece = Math.max(SMALLEST_PIECE, fitting);
  }

  /** To a request, a file that cannot be read looks like a lost connection. */
  async #requireReadable(start, end) {
    let place = 0;
    for (const { name, file } of this.#chosen) {
      if (place < end && place + file.size >= start) {
        const part = file.slice(Math.max(0, start - place), end - place);
        await part.arrayBuffer().catch(() => {
          throw new Refusal(`${name} has changed, or cannot be read. Choose the files again.`);
        });
      }
      place += file.size;
    }
  }

  #ask(route, body, patience) {
    if (this.#isCancelled) throw new Refusal("It was cancelled.");
    return ask(`/uploads/${route}`, body, patience);
  }

  async #persist(attempt) {
    const answer = await persist(attempt, (fault) => {
      this.fault = fault.message;
      this.#onChange();
    });
    this.fault = null;
    this.#onChange();
    return answer;
  }
}
