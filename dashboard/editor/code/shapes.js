// Changes to the shapes of objects: by hand, and by asking the segmenter.

import { ask, newKey } from "./api.js";
import { Mask, both, either, firstOnly, polygon } from "./mask.js";
import { corners } from "./overlay.js";

export class Shapes {
  constructor(editor) {
    this.editor = editor;
  }

  /** The smallest object there, so that one which lies on another can be picked. */
  objectAt(point) {
    const area = ({ mask }) => mask.box[2] * mask.box[3];
    return this.editor.image.objects
      .filter(({ mask }) => mask?.has(point))
      .sort((a, b) => area(a) - area(b))[0];
  }

  /** Give the selected object this mask, or make a new object of it. */
  draw(mask) {
    const { editor } = this;
    editor.prompt = null;
    if (mask.box) {
      editor.selected ??= newKey();
      if (editor.image.layout === "table") editor.drawnHere.add(editor.selected);
      editor.commit("mask", [{ key: editor.selected, mask }]);
    } else if (editor.object?.mask) {
      this.remove();
    }
  }

  /** The only object of a single or a film carries its label, so it just loses its mask. */
  remove() {
    const { image, object } = this.editor;
    if (!object) return;
    this.editor.prompt = null;
    if (image.layout === "table" || image.objects.length > 1) {
      this.editor.commit("delete", [{ key: object.key, deleted: true }]);
      this.editor.select(this.editor.firstToDo());
    } else if (object.mask || object.box) {
      this.editor.commit("mask", [{ key: object.key, mask: null }]);
    }
  }

  split(lasso) {
    const { editor } = this;
    const [part, rest] = [both, firstOnly].map((keep) =>
      editor.object?.mask?.withShape(lasso, keep),
    );
    if (!part?.box || !rest.box)
      return editor.tell("Choose an object, and draw a loop around the part to split off.");
    const key = newKey();
    editor.commit("split", [
      { key: editor.selected, mask: rest },
      { key, mask: part },
    ]);
    editor.select(key);
    editor.useTool("select");
  }

  mergeWith(other) {
    const { editor } = this;
    const { object } = editor;
    if (!object?.mask || !other?.mask || other === object)
      return editor.tell("Choose an object, and then click the one to join to it.");
    const label = object.label === null && other.label !== null ? { label: other.label } : {};
    editor.commit("merge", [
      { key: object.key, mask: object.mask.with(other.mask, either), ...label },
      { key: other.key, deleted: true },
    ]);
    editor.useTool("select");
  }

  /** `intent` is "select", "add" or "remove". */
  click(point, intent) {
    const { editor } = this;
    this.#onThisImage(async () => {
      const { object, prompt, image } = editor;
      const hit = intent === "select" && this.objectAt(point);
      if (hit && !(hit === object && (prompt || hit.suggested_mask))) return editor.select(hit.key);
      const click = [point.x, point.y, intent !== "remove"];
      if (prompt) return this.#take({ ...prompt, clicks: [...prompt.clicks, click] });
      if (intent === "remove") return object?.mask && this.#trim(object.mask, point);
      if (object?.mask && (intent === "add" || this.#extends(image, object)))
        return this.#add({ clicks: [click] });
      if (object?.mask && !hit && image.layout === "table") editor.select(null);
      return this.#take({ clicks: [click] });
    });
  }

  box(box, intent) {
    const { editor } = this;
    this.#onThisImage(async () => {
      const { object, image } = editor;
      if (intent === "remove")
        return object?.mask && this.draw(object.mask.withShape(polygon(corners(box)), firstOnly));
      if (object?.mask && (intent === "add" || image.layout === "film"))
        return this.#add({ clicks: [], box });
      // On a table, a box is for a new object, unless it is around the chosen one.
      if (
        image.layout === "table" &&
        !(object && overlap(box, object.mask?.box ?? object.box ?? box) > 0.4)
      )
        editor.select(null);
      return this.#take({ clicks: [], box });
    });
  }

  /** A key that was pressed earlier may yet lead to another image, for which this was not meant. */
  #onThisImage(command) {
    const { image } = this.editor;
    this.editor.inTurn(() => this.editor.image === image && command());
  }

  /** A click beside a finished mask adds to it, but on a table, where it starts another object. */
  #extends(image, object) {
    return image.layout !== "table" && !object.suggested_mask;
  }

  async #take(prompt) {
    const mask = await this.#outline(prompt);
    if (!mask) return;
    this.draw(mask);
    // Further clicks refine this prompt. The lungs are two shapes, which are added one by one.
    if (this.editor.image.layout !== "film") this.editor.prompt = prompt;
  }

  async #add(prompt) {
    const mask = await this.#outline(prompt);
    if (mask) this.draw(this.editor.object?.mask?.with(mask, either) ?? mask);
  }

  async #trim(mask, point) {
    const keep = mask.farthestFrom(point);
    const rest = await this.#outline({
      clicks: [
        [keep.x, keep.y, true],
        [point.x, point.y, false],
      ],
    });
    const trimmed = rest && this.editor.object?.mask?.with(rest, both);
    if (trimmed?.box && !trimmed.has(point)) this.draw(trimmed);
    else
      this.editor.tell(
        "That part does not come off with a click. Use the eraser, or drag a box over it.",
      );
  }

  async #outline(prompt) {
    const { editor } = this;
    const { image, selected } = editor;
    editor.setThinking(true);
    const counts = await ask("outline", { picture: image.picture, ...prompt }).finally(() =>
      editor.setThinking(false),
    );
    if (editor.selected !== selected) return null; // a stroke by hand has come between
    if (!counts)
      editor.tell("Nothing was found there. Drag a box around the item, or use the brush.");
    return counts && Mask.decode(counts, image.width, image.height);
  }
}

/** Intersection over union of two boxes. */
function overlap(a, b) {
  const along = (axis) =>
    Math.max(
      Math.min(a[axis] + a[axis + 2], b[axis] + b[axis + 2]) - Math.max(a[axis], b[axis]),
      0,
    );
  const shared = along(0) * along(1);
  return shared / (a[2] * a[3] + b[2] * b[3] - shared);
}
