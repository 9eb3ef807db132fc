// The uploads of one box. They go on while another page is open, and their keys outlast a reload.

import { ask } from "/editor/code/api.js";
import { persist, Upload } from "./upload.js";

export class Tray {
  uploads = [];
  refusal = ""; // of the last choice
  isRestored = false;
  onChange = () => {};

  #changed = () => {
    if (this.isRestored) sessionStorage.setItem(this.name, JSON.stringify(this.#keys));
    this.onChange();
  };
  #restoring;

  constructor({ name, purpose, takesMany }) {
    Object.assign(this, { name, purpose, takesMany });
    this.#restoring = this.#restore();
  }

  get #keys() {
    return this.uploads.map(({ key }) => key);
  }

  /** The page is offered all or nothing, so that a part is never imported for the whole. */
  get arrivedKeys() {
    return this.uploads.every(({ isWhole }) => isWhole) ? this.#keys : [];
  }

  async add(chosen) {
    await this.#restoring;
    const upload = new Upload(this.#changed, chosen);
    const before = [...this.uploads];
    const shown = this.#keys;
    this.uploads.push(upload);
    this.refuse("");
    try {
      await upload.begin(this.purpose, shown);
    } catch (refusal) {
      return this.drop(upload.key, this.uploads.includes(upload) ? refusal.message : "");
    }
    if (!this.uploads.includes(upload)) return this.remove(upload); // cancelled while it began
    const earlier = before.find(({ key }) => key === upload.continues);
    upload.hasChanged = Boolean(earlier?.size) && earlier.size !== upload.size;
    this.drop(upload.continues);
    for (const other of this.takesMany ? [] : before) this.remove(other);
    await this.send(upload);
  }

  async send(upload) {
    await Promise.all([upload.send(), this.#dropGone()]);
    await this.#dropGone();
  }

  remove({ key }) {
    this.drop(key);
    // A refusal means that it is gone already.
    persist(() => ask("/uploads/remove", { upload: key })).catch(() => {});
  }

  /** Takes an upload out of the box, with a reason if the user needs one. */
  drop(key, reason = "") {
    const upload = this.uploads.find((each) => each.key === key);
    if (!upload) return;
    upload.stop();
    this.uploads = this.uploads.filter((each) => each !== upload);
    this.refuse(reason || this.refusal);
  }

  refuse(reason) {
    this.refusal = reason;
    this.#changed();
  }

  /** A stopped upload that the server no longer has would hold the others back. */
  async #dropGone() {
    const stopped = this.uploads.filter(({ isStopped }) => isStopped);
    const found = await this.#list(stopped.map(({ key }) => key));
    for (const { key, refusal } of stopped)
      if (!found.some((each) => each.key === key)) this.drop(key, refusal);
  }

  async #list(shown) {
    const list = () => ask("/uploads/list", { purpose: this.purpose, shown });
    return shown.length ? persist(list).catch(() => []) : [];
  }

  async #restore() {
    const shown = JSON.parse(sessionStorage.getItem(this.name) ?? "[]");
    const found = await this.#list(shown);
    this.uploads = found.map((each) => Object.assign(new Upload(this.#changed), each));
    this.isRestored = true;
    this.#changed();
  }
}
