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
  #stale = new Map(); // from an image's id to its alert and its refused actions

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
    for (const receipt of outbox.receipts.splice(0)) this.#report(editor, receipt);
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
    // Only when it differs, or a screen reader would say it again.
    if (this.root.querySelector("#done").textContent !== store.lastDone)
      set("#done", { textContent: store.lastDone, title: store.lastDone });
    set("#hint", { textContent: image ? hint(editor) : "" });
    set("#file", {
      textContent: image
        ? `${image.deleted ? "In the bin · " : ""}${image.role === "test" ? "Test image · " : ""}${image.name}`
        : "",
    });
    set("#burned-in", { hidden: !image?.burned_in });
    const hasBoxes = Boolean(image?.text_boxes.length);
    set("#why-held", {
      textContent: hasBoxes
        ? "The text in the boxes may name a patient, so exports hold this image back."
        : "Marked as having text in its pixels, so exports hold it back.",
    });
    for (const button of this.root.querySelectorAll(".blacks-out")) button.hidden = !hasBoxes;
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
  }

  /** These stay until they are answered, because they are about the user's work. */
  #report(editor, { action, refusal, unseen, remark }) {
    const { store } = editor;
    const name = store.images.get(action.image)?.name ?? "an earlier image";
    if (refusal) store.forget(action);
    editor.catchUp();
    const text = refusal ? `Your change to ${name} was not made. ${refusal}` : `${name}: ${remark}`;
    if (unseen) this.#offerAgain(editor, text, { ...action, seen: unseen });
    else this.#alert(text, { OK: () => {} });
  }

  /** One alert holds all that was refused on an image, so that no drawn work is lost. */
  #offerAgain(editor, text, action) {
    const earlier = this.#stale.get(action.image);
    const refused = earlier?.alert.isConnected ? [...earlier.actions, action] : [action];
    const actions = refused.map((each) => ({ ...each, seen: action.seen }));
    earlier?.alert.remove();
    const alert = this.#alert(text, {
      "Keep theirs": () => {},
      "Use mine": () => editor.inTurn(() => editor.commitAndWait(action.image, actions)),
    });
    this.#stale.set(action.image, { alert, actions });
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
    return alert;
  }
}

function hint({ image, object, tool, prompt, thinking, readiness, store, hasFindings }) {
  if (thinking) return readiness.activity ?? "Finding the outline…";
  if (TOOL_HINTS[tool]) return TOOL_HINTS[tool];
  if (prompt)
    return "Click to add a part, right-click to remove one. Then type the class's number or name.";
  if (hasFindings && tool !== "select")
    return "A finding's number makes it present, then uncertain, then absent.";
  if (image.layout === "film")
    return tool === "select"
      ? "Drag a box around each lung, or draw it by hand. A mask is optional."
      : "Type the class's number or name.";
  if (image.search === "failed" && !image.objects.some(({ mask }) => mask))
    return "Nothing was found by itself here. Drag a box around each item.";
  if (!object) return "Click the next item, or drag a box around it. Enter goes to the next photo.";
  const suggested = object.label === null && store.classOf(object.suggested_label);
  if (suggested)
    return `Is this ${suggested.name}? Enter accepts it. If not, type the right class's number.`;
  if (!object.mask) return readiness.activity ?? "Click the item, or drag a box around it.";
  if (object.label === null) return "Type the class's number or name.";
  if (!object.suggested_mask) return "Done. The right arrow goes on.";
  // On a table, a click beside the mask starts another object.
  return `Enter accepts this mask. If it is wrong, click the item${image.layout === "table" ? " inside it" : ""} or drag a box.`;
}
