// The objects of the image in view, the note of an unsure one, and an object's history.

import { ask } from "./api.js";
import { dot, element, fillIfChanged } from "./dom.js";
import { inWords } from "./findings.js";
import { UNLABELLED, objectLetter } from "./overlay.js";

export class ObjectPanel {
  constructor(root, editor, shapes, labelling) {
    Object.assign(this, { root, editor, shapes });
    this.noteDialog = root.querySelector("#note-dialog");
    this.noteDialog.querySelector("form").onsubmit = ({ target }) => {
      const note = target.elements.note.value;
      editor.inTurn(() => labelling.unsure(note));
    };
  }

  render() {
    const { image, store, selected, object } = this.editor;
    const rows = (image?.objects ?? []).map((each, at) => {
      const [own, suggested] = [each.label, each.suggested_label].map((label) =>
        store.classOf(label),
      );
      const shows = inWords(each, store.classes);
      return {
        key: each.key,
        letter: image.objects.length > 1 ? objectLetter(at + 1) : "",
        name: own?.name ?? (suggested ? `${suggested.name}?` : shows || "No label"),
        colour: own?.colour ?? UNLABELLED,
        remark: remark(each, image, !own && suggested),
        current: each.key === selected,
      };
    });
    const list = this.root.querySelector("#objects");
    if (fillIfChanged(list, rows, () => rows.map((row) => this.#row(row)))) {
      list.scrollTop =
        (list.querySelector("[aria-current=true]")?.offsetTop ?? 0) - list.clientHeight / 2;
    }
    for (const button of this.root.querySelectorAll("[data-needs-object]"))
      button.disabled = !object;
    this.root.querySelector("[data-command=exclude] span").textContent =
      object?.status === "excluded" ? "Include" : "Exclude";
    this.root.querySelector("[data-command=notAnItem]").hidden =
      this.editor.image?.layout !== "table" || !object || object.status === "excluded";
    this.root.querySelector("[data-command=acceptAll]").hidden = !(rows.length > 1);
  }

  askForNote() {
    if (!this.editor.image) return;
    this.noteDialog.querySelector("input").value = this.editor.object?.note ?? "";
    this.noteDialog.showModal();
  }

  async showHistory() {
    const { editor } = this;
    const { image, object } = editor;
    if (!object) return;
    if (editor.outbox.problem)
      return editor.tell("The history is on the server, which cannot be reached.");
    await editor.outbox.flush();
    const versions = await ask("history", { key: object.key });
    const dialog = this.root.querySelector("#history-dialog");
    const rows = versions.map((version, at) => {
      const onclick = () => {
        dialog.close();
        const changes = [{ key: object.key, restore: version.edit_id }];
        editor.inTurn(() => editor.commitAndWait(image.id, [{ verb: "restore", changes }]));
      };
      const src = `/pictures/${image.picture}/thumbnail${version.mask_digest ? `?mask=${version.mask_digest}` : ""}`;
      const when = new Date(version.at).toLocaleString(undefined, {
        dateStyle: "medium",
        timeStyle: "medium",
      });
      return element(
        "li",
        {},
        element("img", { src, alt: "", loading: "lazy" }),
        element(
          "span",
          {},
          element("b", {}, version.description),
          element("small", {}, `${version.verb}, by ${version.who}, ${when}`),
        ),
        at ? element("button", { onclick }, "Restore") : element("small", {}, "Now"),
      );
    });
    dialog.querySelector("ol").replaceChildren(...rows);
    dialog.showModal();
  }

  #row({ key, letter, name, colour, remark, current }) {
    const { editor } = this;
    const onclick = () =>
      editor.inTurn(() =>
        editor.tool === "merge"
          ? this.shapes.mergeWith(editor.image.objects.find((each) => each.key === key))
          : editor.select(key),
      );
    const words = element("span", {}, name, remark && element("small", {}, remark));
    return element(
      "button",
      { className: "row", ariaCurrent: current, onclick },
      letter && element("b", {}, letter),
      dot(colour),
      words,
    );
  }
}

function remark(object, image, suggested) {
  if (object.status !== "active")
    return `${object.status === "unsure" ? "Unsure" : "Excluded"}${object.note ? `: ${object.note}` : ""}`;
  const label = suggested && (object.certainty < 0.3 ? "a weak guess" : "suggested label");
  const mask = object.doubtful
    ? "doubtful mask"
    : object.suggested_mask
      ? "suggested mask"
      : !object.mask && image.layout !== "film" && "no mask yet";
  return [label, mask].filter(Boolean).join(" · ");
}
