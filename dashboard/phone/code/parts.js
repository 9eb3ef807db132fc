// What the screens are built from.

import { element } from "../../editor/code/dom.js";
import { addressOf, go, notify } from "./visit.js";

export const box = (className, ...children) => element("div", { className }, ...children);
export const small = (text) => text && element("p", { className: "small" }, text);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const field = (label, control) => element("label", { className: "field" }, label, control);

/** A button that is off while its action is under way, and tells of its failure. */
export function button(label, action, className = "") {
  const node = element("button", { type: "button", className }, ...[label].flat());
  node.onclick = async () => {
    node.disabled = true;
    try {
      await action();
    } catch (error) {
      notify(error.message);
    }
    node.disabled = false;
  };
  return node;
}

export function link(label, values, className = "") {
  const onclick = (event) => {
    event.preventDefault();
    go(values);
  };
  return element("a", { href: addressOf(values), className, onclick }, ...[label].flat());
}

/** `options` are pairs of a value and its label. */
export function select(options, value, properties = {}) {
  const each = options.map(([key, label]) => element("option", { value: key }, label));
  return Object.assign(element("select", properties, ...each), { value });
}

// One that stays in the page, so that a redraw while the camera is open does not lose the photo.
const chooser = element("input", { type: "file", hidden: true });
document.body.append(chooser);

export function chooseFile(accept, onFile, capture = null) {
  Object.assign(chooser, { accept, value: "" });
  if (capture) chooser.setAttribute("capture", capture);
  else chooser.removeAttribute("capture");
  chooser.onchange = async () => {
    try {
      if (chooser.files.length) await onFile(chooser.files[0]);
    } catch (error) {
      notify(error.message);
    }
  };
  chooser.click();
}

/** Opens the phone's own camera, which gives the rear camera's full resolution. */
export function cameraButton(label, onFile, className = "") {
  return button(label, () => chooseFile("image/*", onFile, "environment"), className);
}

/** Asks in a sheet at the foot of the screen. It stays open if `action` fails, and says why. */
export function sheet(title, children, label, action) {
  const problem = element("p", { className: "note bad", role: "alert" });
  const confirm = element("button", { className: "primary" }, label);
  const buttons = box(
    "row",
    button("Back", () => dialog.close()),
    confirm,
  );
  // With the focus on a box, the keyboard would cover what the sheet says.
  const heading = element("h2", { tabIndex: -1, autofocus: true }, title);
  const form = element("form", {}, heading, ...children, problem, buttons);
  const dialog = element("dialog", { onclose: () => dialog.remove() }, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await action();
      dialog.close();
    } catch (error) {
      problem.textContent = error.message;
    }
    confirm.disabled = false;
  };
  document.body.append(dialog);
  dialog.showModal();
}

const pictures = new Map(); // from a path to its address in memory, null for none, or a promise

/** Fetches a picture once. One that is at hand is given at once, so a redraw does not flicker. */
export function withPicture(path, show) {
  if (!pictures.has(path)) {
    const fetching = fetch(path)
      .then(async (answer) => (answer.ok ? URL.createObjectURL(await answer.blob()) : null))
      .then((address) => pictures.set(path, address).get(path))
      .catch(() => void pictures.delete(path));
    pictures.set(path, fetching);
  }
  const known = pictures.get(path);
  if (known instanceof Promise) known.then((address) => address && show(address));
  else if (known) show(known);
}

/** A teaching photo of a class. Its room is kept meanwhile, so that no button moves. */
export function itemPicture(classId) {
  if (!classId) return null;
  const frame = box("thumb");
  withPicture(`/inspect/items/${classId}`, (src) => frame.append(element("img", { src, alt: "" })));
  return frame;
}

/** A name that can be wrapped after each of its underscores. */
export function named(name) {
  return element(
    "span",
    {},
    ...name.split(/(_)/).flatMap((part) => [part, part === "_" && element("wbr")]),
  );
}
