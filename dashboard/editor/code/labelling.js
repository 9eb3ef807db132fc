// Deciding about the selected object, and moving on.

import { newKey } from "./api.js";
import { restAbsent, toggled } from "./findings.js";
import { needsWork } from "./store.js";

export class Labelling {
  constructor(editor) {
    this.editor = editor;
  }

  /** Whoever names an object has seen its mask, so this accepts that too. */
  label(label) {
    if (this.editor.hasFindings) return this.#report(toggled(this.editor.object, label));
    return this.#decide("label", (object) => ({
      label,
      label_was_suggested: object?.label === null && object.suggested_label === label,
      accept: true,
      ...(object?.status === "unsure" ? { status: "active", note: null } : {}),
    }));
  }

  /** Says whether that labelled anything. */
  async labelByNumber(number) {
    const { editor } = this;
    const { store, outbox } = editor;
    const find = () => store.classes.find((each) => `${each.digit}` === number);
    // A class that was made a moment ago gets its number from the server.
    if (!find() && !outbox.problem) await editor.reload();
    const before = store.undoable.at(-1);
    if (find()) await this.label(find().id);
    else editor.tell(`No class has the number ${number}.`);
    return store.undoable.at(-1) !== before;
  }

  accept() {
    const { editor } = this;
    if (editor.hasFindings) {
      this.#report(restAbsent(editor.object, editor.store.classes));
      return editor.step(1);
    }
    const change = this.editor.object && accepting(this.editor.object);
    if (change) this.editor.commit("accept", [change]);
    return this.#advance(Boolean(change));
  }

  acceptAll() {
    if (this.editor.hasFindings) return this.accept();
    const changes = this.editor.image?.objects.map(accepting).filter(Boolean) ?? [];
    if (changes.length) this.editor.commit("accept", changes);
    return this.editor.step(1);
  }

  unsure(note) {
    return this.#decide("unsure", () => ({ status: "unsure", note }));
  }

  /** The note is NOT_AN_ITEM in db/words.py: it teaches the next model to pass such a thing over. */
  notAnItem() {
    return this.#decide("exclude", () => ({
      status: "excluded",
      note: "Not an item",
      accept: true,
    }));
  }

  toggleExcluded() {
    const { object } = this.editor;
    if (object?.status !== "excluded")
      return this.#decide("exclude", () => ({ status: "excluded", note: null }));
    return this.editor.commit("include", [{ key: object.key, status: "active", note: null }]);
  }

  /** Sets some of a film's findings. It stays in view, since more may follow. */
  #report(findings) {
    const { editor } = this;
    if (!editor.image || !findings.length) return;
    const settled = editor.object?.status === "unsure" ? { status: "active", note: null } : {};
    editor.selected ??= editor.image.objects[0]?.key ?? newKey();
    editor.commit("label", [{ key: editor.selected, findings, ...settled }]);
  }

  #decide(verb, change) {
    const { editor } = this;
    const { image, object } = editor;
    if (!image) return undefined;
    if (!object && (image.layout === "table" || image.objects.length))
      return editor.tell("Click an item on the photo first.");
    editor.selected ??= newKey();
    editor.commit(verb, [{ key: editor.selected, ...change(object) }]);
    return this.#advance(true);
  }

  /** To the next object that needs work, or else to the next image. */
  #advance(decided) {
    const { editor } = this;
    const { image } = editor;
    if (!image) return undefined;
    const at = image.objects.indexOf(editor.object);
    const later = image.objects.slice(at + 1).find((object) => needsWork(object, image));
    const earlier =
      decided &&
      image.objects
        .slice(0, Math.max(at, 0))
        .find((o) => o.label === null && o.suggested_mask && needsWork(o, image));
    if (later || earlier) return editor.select((later || earlier).key);
    // Someone who is marking a table's items one by one is not done until they say so.
    if (decided && editor.drawnHere.has(editor.selected)) return editor.select(null);
    return editor.step(1);
  }
}

function accepting(object) {
  const label = object.label === null && object.suggested_label;
  if (!label && !object.suggested_mask) return null;
  const settled = object.status === "unsure" ? { status: "active", note: null } : {};
  return {
    key: object.key,
    accept: true,
    ...(label ? { label, label_was_suggested: true, ...settled } : {}),
  };
}
