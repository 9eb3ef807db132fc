// The keyboard. While the editor is open its keys are its own: Streamlit would take R and C.

import { DIGITS } from "./class_panel.js";

const TOOL_KEYS = { s: "select", b: "brush", e: "eraser", p: "polygon" };
const KEYS = {
  ArrowRight: "next",
  ArrowLeft: "previous",
  ArrowDown: "nextObject",
  ArrowUp: "previousObject",
  Enter: "accept",
  Escape: "escape",
  Delete: "remove",
  Backspace: "remove",
  "[": "smaller",
  "]": "larger",
  "+": "zoomIn",
  "=": "zoomIn",
  "-": "zoomOut",
  0: "fit",
  "!": "unsure",
  "#": "exclude",
  "/": "find",
  "?": "help",
};
// A key that is held down must not decide about images that nobody has looked at.
const MAY_REPEAT = new Set(["next", "previous", "smaller", "larger", "zoomIn", "zoomOut"]);
const WORD_WITHIN_MS = 900;

const movesCrosshair = ({ key, shiftKey }) => shiftKey && key.startsWith("Arrow");

export function listenToKeys(root, { editor, tools, crosshair, classes, commands }, signal) {
  let typed = null; // a tool's letter, which may yet turn out to begin a class's name

  function letter(key) {
    const earlier = typed && performance.now() - typed.at < WORD_WITHIN_MS ? typed : null;
    const tool = TOOL_KEYS[key.toLowerCase()];
    typed = null;
    if (earlier && (!tool || classes.startsAWord(earlier.key + key))) {
      commands.tool(earlier.tool);
      classes.find(earlier.key + key);
    } else if (tool) {
      typed = { key, at: performance.now(), tool: editor.tool };
      commands.tool(tool);
    } else {
      classes.find(key);
    }
  }

  function actionFor(event) {
    const { key } = event;
    if ((event.ctrlKey || event.metaKey) && !event.altKey) {
      const lower = key.toLowerCase();
      if (lower === "z") return event.shiftKey ? commands.redo : commands.undo;
      return lower === "y" ? commands.redo : null;
    }
    if (event.altKey && key.startsWith("Arrow")) return null; // the browser's back and forward
    if (movesCrosshair(event)) return () => crosshair.move(key, event.repeat);
    if (key === ".") return () => crosshair.click();
    if (key === ",") return () => crosshair.toggleDrag();
    if (key === " ") return () => (tools.spaceHeld = true);
    if (key === "Enter" && event.shiftKey) return commands.acceptAll;
    if (KEYS[key]) return commands[KEYS[key]];
    if (Number(key) >= 1 && Number(key) <= DIGITS) return () => commands.digit(Number(key));
    return /^\p{L}$/u.test(key) ? () => letter(key) : null;
  }

  function keydown(event) {
    const [target] = event.composedPath();
    if (!root.host.isConnected || root.querySelector("dialog[open]") || isFor(target, event.key))
      return;
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (!event.repeat || MAY_REPEAT.has(KEYS[event.key]) || movesCrosshair(event)) action();
  }

  addEventListener("keydown", keydown, { capture: true, signal });
  addEventListener(
    "keyup",
    ({ key }) => {
      tools.spaceHeld &&= key !== " ";
    },
    { capture: true, signal },
  );
  addEventListener("blur", () => (tools.spaceHeld = false), { signal });
  // Outside the shadow root, our own text boxes do not look like ones.
  root.addEventListener("keydown", (event) => event.stopPropagation(), { signal });
}

/** Whether the focused control needs this key itself. */
function isFor(target, key) {
  if (target.matches("select, textarea, input:not([type=range], [type=checkbox])")) return true;
  if (target.matches("input[type=range]")) return key.startsWith("Arrow");
  return target.matches("button, a, input") && (key === "Enter" || key === " ");
}
