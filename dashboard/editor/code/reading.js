// The viewer of a shared reading: one image at a time, and the next only once its answer is saved.

import { ask } from "./api.js";
import { Choices } from "./choices.js";
import { element } from "./dom.js";
import { Pictures } from "./pictures.js";
import { countPressesOnce } from "./presses.js";
import { Stage } from "./stage.js";
import { Tools } from "./tools.js";
import { Viewport } from "./viewport.js";

const PLAIN = { level: 0.5, window: 1, invert: false };
const KEYS = { 0: "cannotTell", Enter: "save", ArrowLeft: "back", "+": "zoomIn", "-": "zoomOut" };

export function mount(root, which, whenDone) {
  const frame = root.querySelector("#viewer");
  if (frame.dataset.mounted) return; // Streamlit calls again on a rerun
  frame.dataset.mounted = true;
  const reading = new Reading(root, which, whenDone);
  const closing = new AbortController();
  const { signal } = closing;
  const onKey = (event) => (frame.isConnected ? reading.press(event) : closing.abort());
  countPressesOnce(root, () => {}, signal);
  window.addEventListener("keydown", onKey, { capture: true, signal });
  root.addEventListener("click", ({ target, detail }) => {
    const button = target.closest("button");
    if (button?.dataset.command) reading.commands[button.dataset.command]();
    if (button && detail) root.querySelector("#film").focus({ preventScroll: true });
  });
  root.addEventListener("input", ({ target }) => {
    const value = target.type === "checkbox" ? target.checked : Number(target.value);
    reading.view({ [target.dataset.setting]: value });
  });
  reading.commands.reload();
}

/** It stands in the editor's place for the stage, and for its tool that moves the picture. */
class Reading extends EventTarget {
  image = null;
  bitmap = null;
  tool = "move";
  settings = { ...PLAIN };
  viewport = new Viewport();
  pictures = new Pictures();
  store = { classOf: () => null };
  #queue = null;
  #waiting = false; // for an answer to be saved, or a picture to arrive
  #final = null; // the answer for the last turn, which cannot be changed once it is sent

  commands = {
    reload: () => this.#advance("turns", {}),
    save: () => this.#queue?.has_findings && this.#answer(this.choices.findings),
    finish: () => this.#send(this.#final),
    cannotTell: () => this.#answer({}),
    back: () => this.#step(),
    zoomIn: () => this.#zoom(1.5),
    zoomOut: () => this.#zoom(1 / 1.5),
    fit: () => this.#zoom(null),
    resetWindow: () => this.view(PLAIN),
  };

  constructor(root, which, whenDone) {
    super();
    Object.assign(this, { root, which, whenDone });
    const film = root.querySelector("#film");
    const tools = new Tools(film, this, null, null, () => this.stage.draw());
    this.stage = new Stage(film, this, tools, {});
    this.choices = new Choices(
      root,
      (answer) => this.#answer(answer),
      () => this.#holdBack(null),
    );
  }

  press(event) {
    const target = event.composedPath()[0];
    const isNative = target.matches("textarea, input:not([data-setting])");
    const isTheirs = { Enter: "button, a", ArrowLeft: "input" }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || isNative) return;
    if (isTheirs && target.matches(isTheirs)) return;
    const name = event.key === "Enter" && this.#final ? "finish" : KEYS[event.key];
    const act = this.commands[name] ?? this.choices.actionOf(event.key.toLowerCase());
    if (event.key.length === 1) event.stopPropagation(); // Streamlit would take R and C
    if (!act) return;
    event.preventDefault();
    if (!(event.repeat || this.#waiting)) act();
  }

  view(settings) {
    Object.assign(this.settings, settings);
    for (const input of this.root.querySelectorAll("[data-setting]")) {
      input[input.type === "checkbox" ? "checked" : "value"] = this.settings[input.dataset.setting];
    }
    this.stage.draw();
  }

  #zoom(factor) {
    if (factor) this.viewport.zoom(factor);
    else this.viewport.fit();
    this.stage.draw();
  }

  #answer(answer) {
    if (!this.image || this.#waiting) return;
    if (this.#queue.left === 1 && !this.image.answer) this.#holdBack(answer);
    else this.#send(answer);
  }

  #holdBack(answer) {
    this.#final = answer;
    const box = this.root.querySelector("#finish");
    box.hidden = !answer;
    if (!answer) return;
    const said = this.choices.inWords(answer);
    box.firstElementChild.textContent = `The last one: ${said}. After it, no answer can be changed.`;
    box.scrollIntoView({ block: "nearest" });
  }

  #send(answer) {
    const { image } = this;
    if (image) this.#advance("answer", { turn: image.id, answer, was: image.answer });
  }

  /** Goes to the last answer, or from there to the next turn. */
  #step() {
    const turn = this.image?.answer ? this.#queue.coming[0] : this.#queue?.last;
    if (turn) this.#attempt(() => this.#show(turn));
  }

  #advance(route, body) {
    this.#attempt(async () => {
      this.#queue = await ask(route, { ...this.which, ...body });
      [this.image, this.bitmap] = [null, null];
      if (this.#queue.left) await this.#show(this.#queue.coming[0]);
      else this.whenDone();
    });
  }

  async #attempt(work) {
    if (this.#waiting) return;
    this.#waiting = true;
    const problem = await work().catch((error) => error.message);
    this.#waiting = false;
    this.root.querySelector("#problem").textContent = problem ?? "";
    this.root.querySelector("[data-command=reload]").hidden = !problem;
    this.stage.draw();
  }

  async #show(turn) {
    this.bitmap = await this.pictures.screen(turn);
    this.image = { ...turn, objects: turn.box ? [{ key: "it", box: turn.box }] : [] };
    this.viewport.fit(turn);
    this.view(PLAIN);
    this.pictures.fetchAhead(this.#queue.coming);
    this.#describe(turn);
    this.#holdBack(null);
    this.choices.show(this.#queue, turn.answer ?? turn.agreed);
  }

  #describe({ answer, opinions }) {
    const { done, left, last } = this.#queue;
    const part = (selector) => this.root.querySelector(selector);
    part("#count").textContent = answer ? "Your last answer" : `${done + 1} of ${done + left}`;
    Object.assign(part("progress"), { max: done + left, value: done });
    Object.assign(part("[data-command=back]"), {
      textContent: answer ? "Keep it" : "← Change the last",
      disabled: !last,
    });
    part("#opinions").replaceChildren(...opinions.map((words) => element("li", {}, words)));
  }
}
