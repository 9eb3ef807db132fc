// The keyboard. While the editor is open its keys are its own: Streamlit would take R and C.
// Letters and digits are the classes', so a tool's key has Alt with it.

const TOOL_KEYS = { "Alt+s": "select", "Alt+b": "brush", "Alt+e": "eraser", "Alt+p": "polygon" };
const KEYS = {
  ArrowRight: "next",
  ArrowLeft: "previous",
  ArrowDown: "nextObject",
  ArrowUp: "previousObject",
  Enter: "accept",
  "Shift+Enter": "acceptAll",
  Escape: "escape",
  Delete: "remove",
  Backspace: "remove",
  "Ctrl+z": "undo",
  "Ctrl+Shift+z": "redo",
  "Ctrl+y": "redo",
  "[": "smaller",
  "]": "larger",
  "+": "zoomIn",
  "=": "zoomIn",
  "-": "zoomOut",
  "Alt+0": "fit",
  "Alt+c": "textFree",
  "Alt+x": "blackOutText",
  "!": "unsure",
  "#": "exclude",
  "/": "find",
  "?": "help",
};
// A key that is held down must not decide about images that nobody has looked at.
const MAY_REPEAT = /^(Arrow(Right|Left)|Shift\+Arrow.+|[[\]+=-])$/;
const MODIFIERS = /^(Shift|Control|Alt|AltGraph|Meta|CapsLock)$/;
const IS_APPLE = /^(Mac|iP)/.test(navigator.platform);

export function listenToKeys(root, { editor, tools, crosshair, typing, commands }, signal) {
  let tabbed = false; // a control that was merely clicked has no claim to the keys

  function actionFor(chord, isHeld) {
    if (chord.startsWith("Shift+Arrow")) return () => crosshair.move(chord.slice(6), isHeld);
    if (chord === ".") return () => crosshair.click();
    if (chord === ",") return () => crosshair.toggleDrag();
    if (chord === " ") return () => (tools.spaceHeld = true);
    return TOOL_KEYS[chord] ? () => commands.tool(TOOL_KEYS[chord]) : commands[KEYS[chord]];
  }

  function keydown(event) {
    const [[target], chord] = [event.composedPath(), chordOf(event)];
    tabbed ||= event.key === "Tab";
    if (!root.host.isConnected || !editor.queue || isCovered(root) || MODIFIERS.test(event.key))
      return;
    if (target.id === "finder" || (tabbed && needs(target, event.key))) return;
    const isTyped = event.repeat ? /^[\p{L}\d]$/u.test(chord) : typing.take(chord);
    const action = !isTyped && actionFor(chord, event.repeat);
    if (!isTyped && !action) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (root.activeElement?.id !== "finder")
      root.querySelector("#stage").focus({ preventScroll: true });
    if (action && (!event.repeat || MAY_REPEAT.test(chord))) action();
  }

  const listen = (type, listener) => addEventListener(type, listener, { capture: true, signal });
  listen("keydown", keydown);
  listen("keyup", ({ key }) => (tools.spaceHeld &&= key !== " "));
  listen("pointerdown", () => {
    tabbed = false;
    typing.end();
  });
  addEventListener("blur", () => (tools.spaceHeld = false), { signal });
  // Outside the shadow root, our own text boxes do not look like ones.
  root.addEventListener("keydown", (event) => event.stopPropagation(), { signal });
}

/** Whether a dialog, a list or a panel is open, ours or the page's. */
function isCovered(root) {
  return Boolean(
    root.querySelector("dialog[open], :is(select:open)") ??
      document.querySelector("[aria-haspopup][aria-expanded=true]"),
  );
}

/** The key with its modifiers, as in "Ctrl+Shift+z". Those that only make a character are left out. */
function chordOf(event) {
  const { key, code, altKey, shiftKey } = event;
  const control = event.ctrlKey || event.metaKey;
  if (key.length === 1 && !control && !altKey) return key;
  // Option, on a Mac, turns the key into another character. So does a script that is not Latin.
  const plain = /^[a-z\d]$/i.test(key) ? key : (/^(?:Key|Digit)(.)$/.exec(code)?.[1] ?? key);
  const name = plain.length === 1 ? plain.toLowerCase() : plain;
  const chord = `${control ? "Ctrl+" : ""}${altKey ? "Alt+" : ""}${shiftKey ? "Shift+" : ""}${name}`;
  const isCharacter = IS_APPLE
    ? !control && !TOOL_KEYS[chord] && !KEYS[chord] && !/\d/.test(key)
    : event.getModifierState("AltGraph");
  return key.length === 1 && isCharacter ? key : chord;
}

/** Whether a control that has the focus needs this key itself. */
function needs(target, key) {
  if (target.matches("textarea, input:not([type=range], [type=checkbox])")) return true;
  if (target.matches("select, [type=range], [role=radio]") && key.startsWith("Arrow")) return true;
  return target.matches("button, a, input, select") && (key === "Enter" || key === " ");
}
