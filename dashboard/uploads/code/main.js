// The upload box: takes files, shows their progress, and tells the page what has arrived.

import { element } from "/editor/code/dom.js";
import { chosenIn, droppedIn } from "./picking.js";
import { fillRow, setText } from "./rows.js";
import { Tray } from "./tray.js";

const TELL_AGAIN_MS = 2000;
const UNREADABLE = "What you dropped cannot be read. Try choosing it with the buttons.";
const trays = new Map();

const isAtRest = () => document.querySelector('[data-test-script-state="notRunning"]');

/** Streamlit calls this again whenever the page gives the box new data. */
export function mount(component) {
  const root = component.parentElement.querySelector(".upload-box");
  const { name } = component.data;
  if (!trays.has(name)) trays.set(name, new Tray(component.data));
  root.box ??= new Box(root, trays.get(name), component.data);
  root.box.follow(component);
}

class Box {
  #rows = new Map();
  #told = null;
  #timer;

  constructor(root, tray, { takesMany, takesFolder }) {
    Object.assign(this, { root, tray, part: (selector) => root.querySelector(selector) });
    this.#offer(takesMany ? "Choose files" : "Choose a file", { multiple: takesMany });
    if (takesFolder) this.#offer("Choose a folder", { webkitdirectory: true });
    setText(this.part(".hint"), takesMany ? "or drop them here" : "or drop it here");
    this.#takeDrops();
    tray.onChange = () => this.#draw();
  }

  follow(component) {
    this.component = component;
    setText(this.part("#prompt"), component.data.prompt);
    for (const [key, reason] of Object.entries(component.data.gone)) this.tray.drop(key, reason);
    this.#draw();
  }

  #offer(label, kind) {
    const input = element("input", { type: "file", hidden: true, ...kind });
    input.onchange = () => {
      this.tray.add(chosenIn(input));
      input.value = ""; // so that the same files can be chosen again
    };
    this.part(".hint").before(element("button", { onclick: () => input.click() }, label), input);
  }

  #takeDrops() {
    const { root, tray } = this;
    root.ondragover = (event) => {
      event.preventDefault();
      root.classList.add("over");
    };
    root.ondragleave = () => root.classList.remove("over");
    root.ondrop = (event) => {
      event.preventDefault();
      root.classList.remove("over");
      droppedIn(event.dataTransfer).then(
        (chosen) => tray.add(chosen),
        () => tray.refuse(UNREADABLE),
      );
    };
  }

  #draw() {
    const { uploads, refusal } = this.tray;
    for (const [upload, row] of this.#rows) {
      if (uploads.includes(upload)) continue;
      row.remove();
      this.#rows.delete(upload);
    }
    for (const upload of uploads) fillRow(this.#rows.get(upload) ?? this.#addRow(upload), upload);
    Object.assign(this.part(".refusal"), { hidden: !refusal, role: refusal ? "alert" : null });
    setText(this.part(".refusal"), refusal);
    this.#tellPage();
  }

  #addRow(upload) {
    const row = this.part("template").content.firstElementChild.cloneNode(true);
    const pressed = (act) => (event) => {
      if (event.detail > 1) return; // the second half of a double click would meet the next row
      this.part(".zone button").focus();
      act();
    };
    row.querySelector(".remove").onclick = pressed(() => this.tray.remove(upload));
    row.querySelector(".again").onclick = pressed(() => this.tray.send(upload));
    this.#rows.set(upload, row);
    this.part("ul").append(row);
    return row;
  }

  /** Streamlit can drop a message, so this one is repeated until the page has heard it. */
  #tellPage(again = false) {
    const { arrivedKeys: keys, uploads, isRestored } = this.tray;
    const isHeard = String(keys) === String(this.component.data.heard);
    this.root.ariaBusy = String(!(isRestored && isHeard && keys.length === uploads.length));
    clearTimeout(this.#timer);
    if (isHeard) this.#told = null;
    if (isHeard || !isRestored || !this.root.isConnected) return;
    if (this.#told !== String(keys) || (again && isAtRest())) {
      this.#told = String(keys);
      this.component.setStateValue("arrived", { keys, at: Date.now() });
    }
    this.#timer = setTimeout(() => this.#tellPage(true), TELL_AGAIN_MS);
  }
}
