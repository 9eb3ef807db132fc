// The classes: the first nine on digits, and all of them by typing.

import { dot, element, fillIfChanged } from "./dom.js";

export const DIGITS = 9;

const words = (name) => name.toLowerCase().split(/[\s_-]+/);

export class ClassPanel {
  #highlight = 0;

  constructor(root, editor, label) {
    Object.assign(this, { root, editor, label });
    this.input = root.querySelector("#finder");
    this.input.oninput = () => this.#move(-this.#highlight);
    this.input.onkeydown = (event) => {
      if (event.isComposing) return;
      const keys = {
        ArrowDown: () => this.#move(1),
        ArrowUp: () => this.#move(-1),
        Enter: () => this.#choose(this.#choices()[this.#highlight]),
        Escape: () => this.#choose(null),
      };
      if (!keys[event.key]) return;
      event.preventDefault();
      keys[event.key]();
    };
  }

  startsAWord(text) {
    return this.editor.store.classes.some(({ name }) =>
      words(name).some((word) => word.startsWith(text.toLowerCase())),
    );
  }

  find(text) {
    this.input.value = text;
    this.input.focus();
    this.#move(-this.#highlight);
  }

  render() {
    const { object } = this.editor;
    const searching = Boolean(this.input.value.trim());
    const rows = this.#choices().map((choice, at) => ({
      ...choice,
      current: searching ? at === this.#highlight : choice.id === object?.label,
      suggested: !searching && object?.label === null && choice.id === object.suggested_label,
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
    const all = this.editor.store.classes.map((each, at) => ({
      ...each,
      digit: at < DIGITS ? at + 1 : null,
    }));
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
      digit: null,
      rank: tests.findIndex((fits) => fits(each.name.toLowerCase())),
    }));
    const found = ranked.filter(({ rank }) => rank >= 0).sort((a, b) => a.rank - b.rank);
    return found[0]?.rank === 0
      ? found
      : [...found, { id: typed, name: `New class: ${typed}`, colour: "transparent" }];
  }

  #move(by) {
    this.#highlight = Math.max(Math.min(this.#highlight + by, this.#choices().length - 1), 0);
    this.render();
  }

  #choose(choice) {
    if (choice && (this.input.value.trim() || this.root.activeElement !== this.input))
      this.label(choice.id);
    this.input.value = "";
    this.input.blur();
    this.render();
  }

  #row(row) {
    const onclick = () => {
      this.input.blur();
      this.#choose(row);
    };
    return element(
      "button",
      { className: "row", ariaCurrent: row.current, onclick },
      element("kbd", { className: row.digit ? "" : "blank" }, row.digit),
      dot(row.colour),
      element("span", {}, row.name),
      row.suggested && element("kbd", { className: "suggested" }, "Enter"),
    );
  }
}
