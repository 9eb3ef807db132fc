// A reader's choices: one class, which answers at once, or a state for each finding.

import { element } from "./dom.js";

const NEXT_STATE = { absent: "present", present: "uncertain", uncertain: "absent" };
const PRESSED = { absent: "false", present: "true", uncertain: "mixed" };
const LETTERS = "abcdefghijklmnopqrstuvwxyz";
const HOW = {
  classes: "Choose one. The next image follows at once.",
  findings: "Press a finding once for present, and twice for uncertain.",
};

export class Choices {
  #classes = [];
  #states = {};
  #actions = new Map(); // by key

  constructor(root, answer, changed) {
    Object.assign(this, { root, answer, changed });
  }

  get findings() {
    return { findings: this.#states };
  }

  inWords({ class_id: chosen, findings }) {
    if (!findings) return this.#classes.find(({ id }) => id === chosen)?.name ?? "cannot tell";
    const seen = this.#classes.filter(({ id }) => findings[id] !== "absent");
    return seen.map(({ id, name }) => `${name} ${findings[id]}`).join(", ") || "no finding";
  }

  actionOf(key) {
    return this.#actions.get(key);
  }

  /** A class has its key of the editor if that is one digit, and otherwise a letter. */
  show({ classes, has_findings: hasFindings }, given) {
    const letters = LETTERS[Symbol.iterator]();
    const sorted = classes.toSorted((a, b) => (a.digit ?? Infinity) - (b.digit ?? Infinity));
    this.#classes = sorted;
    this.#actions.clear();
    this.#states = {};
    const rows = sorted.map(({ id, name, digit }) => {
      const key = digit && digit < 10 ? String(digit) : letters.next().value;
      const row = element("button", { className: "row" }, key && element("kbd", {}, key));
      row.append(element("span", {}, name), element("small"));
      row.onclick = hasFindings
        ? () => this.#set(row, id, NEXT_STATE[this.#states[id]])
        : () => this.answer({ class_id: id });
      if (hasFindings) {
        row.dataset.repeats = "";
        this.#set(row, id, given?.findings[id] ?? "absent");
      } else row.ariaPressed = String(given?.class_id === id);
      this.#actions.set(key, row.onclick);
      return row;
    });
    const list = this.root.querySelector("#choices");
    list.className = hasFindings ? "findings" : "classes";
    list.replaceChildren(...rows);
    this.root.querySelector("#how").textContent = HOW[list.className];
  }

  #set(row, id, state) {
    this.#states[id] = state;
    this.changed();
    row.ariaPressed = PRESSED[state];
    row.querySelector("small").textContent = state;
    const isClear = Object.values(this.#states).every((each) => each === "absent");
    const save = this.root.querySelector("[data-command=save]");
    save.replaceChildren(isClear ? "No finding " : "Save ", element("kbd", {}, "Enter"));
    save.hidden = false;
  }
}
