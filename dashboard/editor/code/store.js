// The images and classes as this tab knows them. An edit shows at once, and is saved behind it.

import { ask } from "./api.js";
import { inWords, withStates } from "./findings.js";
import { Mask } from "./mask.js";
import { objectLetter } from "./overlay.js";

const IMAGES_KEPT = 300;
const UNDO_DEPTH = 500;
const NEW_CLASS_COLOUR = "#566871"; // until the server has given it its own

export class Store {
  images = new Map();
  classes = [];
  undoable = [];
  redoable = [];
  lastDone = ""; // in a sentence
  #requests = 0;
  #answered = 0;

  constructor(dataset, outbox) {
    Object.assign(this, { dataset, outbox });
  }

  /** A label is a class's id, or its name while the class is too new to have one. */
  classOf(label) {
    if (typeof label !== "string") return this.classes.find(({ id }) => id === label);
    const known = this.classes.find(({ name }) => name.toLowerCase() === label.toLowerCase());
    return known ?? { id: label, name: label, colour: NEW_CLASS_COLOUR };
  }

  /** Fetch these images, and take on what is not being edited. Says whether anything changed. */
  async refresh(ids, editor) {
    const edits = (id) => (this.outbox.holds(id) ? NaN : this.images.get(id)?.edits);
    const before = new Map(ids.map((id) => [id, edits(id)]));
    const request = ++this.#requests;
    const answer = await ask("images", { dataset: this.dataset, images: ids });
    // An answer that a later one has overtaken may lack a new class.
    let changed = request > this.#answered && this.#adoptClasses(answer.classes);
    this.#answered = Math.max(this.#answered, request);
    for (const state of answer.images) {
      const known = this.images.get(state.id);
      const shown = known && known === editor.image;
      const overtaken = edits(state.id) !== before.get(state.id) || state.seen < known?.read;
      if (known && (overtaken || (shown && editor.busy))) continue;
      changed = this.#adopt(state, known, shown) || changed;
    }
    for (const id of this.images.keys()) {
      if (this.images.size <= IMAGES_KEPT) break;
      if (!ids.includes(id) && !this.outbox.holds(id) && id !== editor.image?.id)
        this.images.delete(id);
    }
    return changed;
  }

  #adoptClasses(classes) {
    const names = new Set(classes.map(({ name }) => name.toLowerCase()));
    const unsaved = this.classes.filter(
      ({ id }) => typeof id === "string" && !names.has(id.toLowerCase()),
    );
    const previous = JSON.stringify(this.classes);
    this.classes = this.outbox.size ? [...classes, ...unsaved] : classes;
    return JSON.stringify(this.classes) !== previous;
  }

  #adopt({ seen, objects, ...facts }, known, shown) {
    const image = known ?? { edits: 0, objects: [] };
    // On the image in view `seen` stays: a key may be on its way when an edit from elsewhere shows.
    const stays = shown && !image.expectsNews;
    Object.assign(image, facts, {
      read: seen,
      seen: stays ? image.seen : seen,
      expectsNews: false,
    });
    this.images.set(image.id, image);
    const signature = JSON.stringify([facts, objects]);
    if (signature === image.signature) return false;
    const earlier = new Map(image.objects.map((object) => [object.key, object]));
    image.signature = signature;
    image.objects = objects.map((state) => {
      const object = {
        ...state,
        mask: state.mask && Mask.decode(state.mask, image.width, image.height),
      };
      // A suggestion must not change under the finger that is about to accept it.
      const { suggested_label, certainty } = (shown && earlier.get(state.key)) || {};
      return suggested_label && state.suggested_label
        ? { ...object, suggested_label, certainty }
        : object;
    });
    return true;
  }

  /** One action. Each change is some of {key, label, findings, mask, accept, status, note, deleted}. */
  commit(image, verb, changes) {
    const before = changes.map(
      ({ key }) => image.objects.find((each) => each.key === key) ?? blank(key),
    );
    const after = changes.map((change, number) => changed(before[number], change));
    for (const { label } of changes.flatMap((change) => change.findings ?? change)) {
      if (typeof label === "string" && !this.classes.includes(this.classOf(label))) {
        this.classes.push(this.classOf(label));
      }
    }
    const sentence = this.#describe(image, verb, after);
    const action = { verb, changes: changes.map((c, n) => wire(c, before[n])) };
    this.#keep({
      imageId: image.id,
      key: this.#send(image, after, action),
      before,
      after,
      sentence,
    });
  }

  /** Takes back the last step of one stack, on its image, and puts the way forward on the other. */
  reverse(verb, image, step) {
    const [from, to] =
      verb === "undo" ? [this.undoable, this.redoable] : [this.redoable, this.undoable];
    if (from.at(-1) !== step) return undefined; // it was refused while its image loaded
    from.pop();
    const key = this.#send(image, step.before, { verb, undoes: step.key });
    to.push({ ...step, key, before: step.after, after: step.before });
    this.lastDone = verb === "undo" ? `Undone: ${step.sentence}` : step.sentence;
    return step.before.find((object) => !object.deleted)?.key;
  }

  /** For an action whose outcome only the server knows. Its changes are as they are sent. */
  async commitAndWait(image, { verb, changes, seen = image.seen }, editor) {
    const now = () =>
      changes.map(({ key }) => image.objects.find((each) => each.key === key) ?? blank(key));
    const step = { imageId: image.id, before: now(), after: now(), sentence: "" };
    step.key = this.#send(image, [], { verb, changes, seen });
    this.#keep(step);
    await editor.reload();
    Object.assign(step, { after: now(), sentence: this.#describe(image, verb, now()) });
    if (this.undoable.at(-1) === step) this.lastDone = step.sentence;
  }

  /** For an action that the server refused, which leaves nothing to undo or redo. */
  forget({ key, image }) {
    if ([this.undoable, this.redoable].some((steps) => steps.at(-1)?.key === key))
      this.lastDone = "";
    this.undoable = this.undoable.filter((step) => step.key !== key);
    this.redoable = this.redoable.filter((step) => step.key !== key);
    if (this.images.has(image)) this.images.get(image).expectsNews = true;
  }

  #keep(step) {
    this.undoable = [...this.undoable.slice(-UNDO_DEPTH), step];
    [this.redoable, this.lastDone] = [[], step.sentence];
  }

  /** Say in a sentence what an action did to these objects. */
  #describe({ objects, name }, verb, [first, ...rest]) {
    const at = objects.findIndex(({ key }) => key === first?.key);
    const one = at >= 0 && objects.length > 1 ? `object ${objectLetter(at + 1)} of ${name}` : name;
    const label = this.classOf(first?.label)?.name ?? inWords(first, this.classes);
    const as = label ? ` as ${label}` : "";
    return {
      label: `Labelled ${one}${as}.`,
      accept: rest.length
        ? `Accepted ${rest.length + 1} objects of ${name}.`
        : `Accepted ${one}${as}.`,
      mask: `${first?.mask ? "Drew" : "Removed"} the mask of ${one}.`,
      split: `Split ${one}.`,
      merge: `Merged two objects of ${name}.`,
      delete: `Deleted ${one === name ? `an object of ${name}` : one}.`,
      unsure: `Marked ${one} as unsure.`,
      exclude: `Excluded ${one}.`,
      include: `Included ${one} again.`,
      restore: `Restored an earlier version of ${one}.`,
      "mark text": `Marked ${name} as free of text.`,
    }[verb];
  }

  #send(image, objects, action) {
    for (const object of objects) {
      const at = image.objects.findIndex(({ key }) => key === object.key);
      image.objects.splice(
        at < 0 ? image.objects.length : at,
        at < 0 ? 0 : 1,
        ...(object.deleted ? [] : [object]),
      );
    }
    image.edits += 1;
    image.signature = null;
    return this.outbox.add({ image: image.id, seen: image.seen, ...action });
  }
}

export function needsWork(object, image) {
  const lacksMask = image.layout !== "film" && (!object.mask || object.suggested_mask);
  return object.status === "active" && Boolean(object.label === null || lacksMask);
}

function blank(key) {
  return { key, label: null, mask: null, box: null, status: "active", note: null, deleted: true };
}

function changed(object, { accept, label_was_suggested, ...fields }) {
  const next = { ...object, deleted: false, ...fields };
  if (fields.findings) next.findings = withStates(object.findings, fields.findings);
  if (accept || "mask" in fields) {
    const box = next.mask?.box ?? (object.suggested_mask ? object.box : null);
    Object.assign(next, { box, suggested_mask: null, doubtful: false });
  }
  return next;
}

function wire({ accept, ...change }, object) {
  if (change.mask) change.mask = change.mask.runs();
  if (accept && object.suggested_mask) change.accept_mask = object.suggested_mask;
  return change;
}
