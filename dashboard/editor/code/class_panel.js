// The classes: each with its number, and a box that finds one by name or adds it.

import { dot, element, fillIfChanged } from "./dom.js";
import { stateOf } from "./findings.js";

const words = (name) => name.toLowerCase().split(/[\s_-]+/);

export class ClassPanel {
  #highlight = 0;
  #lead = null;

  constructor(root, editor, label) {
    Object.assign(this, { root, editor, label });
    this.input = root.querySelector("#finder");
    this.input.oninput = () => this.#search();
    this.input.onkeydown = (event) => {
      if (event.isComposing) return;
      const keys = {
        ArrowDown: () => this.#move(1),
        ArrowUp: () => this.#move(-1),
        Enter: () => this.#choose(this.input.value.trim() && this.#choices()[this.#highlight]),
        Escape: () => this.#choose(null),
      };
      if (!keys[event.key]) return;
      event.preventDefault();
      keys[event.key]();
    };
  }

  /** `lead` is { text, takeBack }: a number typed just before, which may be a part of the name. */
  find(text, lead = null) {
    this.input.value = text;
    this.input.focus();
    this.#lead = lead;
    this.#search();
  }

  render() {
    const { object, hasFindings } = this.editor;
    const searching = Boolean(this.input.value.trim());
    const rows = this.#choices().map((choice, at) => ({
      ...choice,
      current: searching ? at === this.#highlight : choice.id === object?.label,
      suggested: !searching && object?.label === null && choice.id === object.suggested_label,
      state: hasFindings && (stateOf(object, choice.id) ?? "not read"),
    }));
    const list = this.root.querySelector("#classes");
    const build = () =>
      rows.length
        ? rows.map((row) => this.#row(row))
        : [element("small", {}, "Type the name of the first class, and press Enter.")];
    if (fillIfChanged(list, rows, build) && searching)
      list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }

  /** Whole names first, then names that start so, then words that do, then the rest. */
  #choices() {
    const all = this.editor.store.classes;
    const typed = this.input.value.trim().replace(/\s+/g, " ");
    if (!typed) return all;
    const text = typed.toLowerCase();
    const tests = [
      (name) => name === text,
      (name) => name.startsWith(text),
      (name) => words(text).every((part) => words(name).some((word) => word.startsWith(part))),
      (name) => name.includes(text),
    ];
    const ranked = all.map((each) => ({
      ...each,
      rank: tests.findIndex((fits) => fits(each.name.toLowerCase())),
    }));
    const found = ranked.filter(({ rank }) => rank >= 0).sort((a, b) => a.rank - b.rank);
    return found[0]?.rank === 0
      ? found
      : [...found, { id: typed, name: `New class: ${typed}`, colour: "transparent" }];
  }

  /** The number is a part of the name if a class begins so, or if none fits without it. */
  #search() {
    const whole = this.#lead && this.#lead.text + this.input.value;
    const begins = ({ name }) => name.toLowerCase().startsWith(whole.toLowerCase());
    if (whole && (this.editor.store.classes.some(begins) || !(this.#choices()[0]?.rank < 3))) {
      this.#lead.takeBack();
      [this.input.value, this.#lead] = [whole, null];
    }
    this.#move(-this.#highlight);
  }

  #move(by) {
    this.#highlight = Math.max(Math.min(this.#highlight + by, this.#choices().length - 1), 0);
    this.render();
  }

  #choose(choice) {
    if (choice) this.label(choice.id);
    [this.input.value, this.#lead] = ["", null];
    this.input.blur();
    this.render();
  }

  #row(row) {
    const onclick = () => this.#choose(row);
    return element(
      "button",
      { className: "row", ariaCurrent: row.current, onclick },
      element("kbd", { className: row.digit ? "" : "blank" }, row.digit),
      dot(row.colour),
      element("span", {}, row.name),
      row.state && element("small", { className: `state ${row.state}` }, row.state),
      row.suggested && element("kbd", { className: "suggested" }, "Enter"),
    );
  }
}
