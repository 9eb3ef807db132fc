// Around the stage: the tool in use, whether the work is saved, a hint, and notices.

import { element } from "./dom.js";

const NOTICE_MS = 5000;
const TOOL_HINTS = {
  add: "Click a part, or drag a box around it, to add it to the chosen object.",
  remove: "Click a part, or drag a box over it, to take it off the chosen object.",
  brush: "Paint over the object. [ and ] change the size.",
  eraser: "Rub out what does not belong. [ and ] change the size.",
  polygon: "Click each corner, and then the first one again, or press Enter.",
  split: "Draw a loop around the part that is another object.",
  blackout: "Drag a box over what must go. You are asked before it does.",
  merge: "Click the object to join to the chosen one.",
};

export class StatusBar {
  #timer = 0;
  #told = new Set();

  constructor(root) {
    this.root = root;
  }

  /** A notice that goes by itself. */
  tell(text) {
    const notice = this.root.querySelector("#notice");
    notice.textContent = text;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => (notice.textContent = ""), NOTICE_MS);
  }

  render(editor) {
    const { outbox, store, image, queue } = editor;
    const set = (selector, properties) =>
      Object.assign(this.root.querySelector(selector), properties);
    const saving = outbox.size || editor.waiting;
    const state = outbox.problem ? "Not saved" : saving ? "Saving…" : "Saved";
    set("#saved", {
      textContent: state,
      className: outbox.problem ? "failed" : saving ? "" : "done",
    });
    const kept = `${outbox.problem} Your last ${outbox.size} changes are kept in this browser, and are sent as soon as possible.`;
    set("#unsaved", { textContent: outbox.problem ? kept : "" });
    set("#problems", { textContent: editor.readiness.problems.join(" ") });
    set("[data-command=undo]", { disabled: !store.undoable.length });
    set("[data-command=redo]", { disabled: !store.redoable.length });
    set("#hint", { textContent: image ? hint(editor) : "" });
    set("#file", {
      textContent: image
        ? `${image.deleted ? "In the bin · " : ""}${image.role === "test" ? "Test image · " : ""}${image.name}`
        : "",
    });
    set("#burned-in", { hidden: !image?.burned_in });
    set("#end", { hidden: Boolean(image) || !queue });
    set("#end p", {
      textContent: queue?.length
        ? "That was the last image of this queue."
        : "Nothing is waiting in this queue.",
    });
    set("#end [data-command=again]", { hidden: !queue?.length });
    for (const button of this.root.querySelectorAll("[data-tool]"))
      button.ariaPressed = button.dataset.tool === editor.tool;
    for (const input of this.root.querySelectorAll("[data-setting]")) {
      input[input.type === "checkbox" ? "checked" : "value"] =
        editor.settings[input.dataset.setting];
    }
    const prepared = editor.readiness.prepared.includes(image?.picture);
    Object.assign(this.root.querySelector("#stage").dataset, {
      cursor: editor.thinking ? "wait" : editor.tool,
      prepared,
    });
    for (const receipt of outbox.receipts.splice(0)) this.#report(editor, receipt);
  }

  /** These stay until they are answered, because they are about the user's work. */
  #report(editor, { image, refusal, clashes }) {
    const name = editor.store.images.get(image)?.name ?? "an earlier image";
    if (refusal) this.#alert(`A change to ${name} was not made. ${refusal}`, { OK: () => {} });
    for (const { object_key, who, edit_id } of clashes.filter(
      (clash) => !this.#told.has(clash.edit_id),
    )) {
      this.#told.add(edit_id);
      this.#alert(
        `In another tab, ${who} changed this object of ${name} before you did. Both versions are in its history.`,
        {
          "Keep mine": () => {},
          "Use theirs": () => editor.inTurn(() => editor.restore(image, object_key, edit_id)),
        },
      );
    }
  }

  #alert(text, answers) {
    const alert = element("div", { role: "alert" }, element("span", {}, text));
    for (const [label, act] of Object.entries(answers)) {
      const onclick = () => {
        alert.remove();
        act();
      };
      alert.append(element("button", { onclick }, label));
    }
    this.root.querySelector("#alerts").append(alert);
  }
}

function hint({ image, object, tool, prompt, thinking, readiness, store }) {
  if (thinking) return readiness.activity ?? "Finding the outline…";
  if (TOOL_HINTS[tool]) return TOOL_HINTS[tool];
  if (prompt)
    return "Click to add a part, right-click to remove one. Then press the class's digit, or type its name.";
  if (image.layout === "film")
    return tool === "select"
      ? "Drag a box around each lung, or draw it by hand. A mask is optional."
      : "Press the class's digit, or type its name.";
  if (image.search === "failed" && !image.objects.some(({ mask }) => mask))
    return "Nothing was found by itself here. Drag a box around each item.";
  if (!object) return "Click the next item, or drag a box around it. Enter goes to the next photo.";
  const suggested = object.label === null && store.classOf(object.suggested_label);
  if (suggested)
    return `Is this ${suggested.name}? Enter accepts it. If not, press the right class's digit.`;
  if (!object.mask) return readiness.activity ?? "Click the item, or drag a box around it.";
  if (object.label === null) return "Press the class's digit, or type its name.";
  return object.suggested_mask
    ? "Enter accepts this mask. If it is wrong, click the item or drag a box."
    : "Done. The right arrow goes on.";
}
