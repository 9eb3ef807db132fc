// Keeps a held key, and the second half of a double click, from deciding whatever comes next.

const CONTROL = '[class*="st-key-write-"]';
const DOUBLE_CLICK_MS = 500;
const DOUBLE_CLICK_PX = 8;

let lastClick = null;
let lastKey = null;

function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function onClick(event) {
  if (!event.detail) return; // made by a key
  const { clientX: x, clientY: y, timeStamp: at } = event;
  const writes = Boolean(event.target.closest(CONTROL));
  const second =
    lastClick &&
    (event.detail > 1 || at - lastClick.at < DOUBLE_CLICK_MS) &&
    Math.hypot(x - lastClick.x, y - lastClick.y) < DOUBLE_CLICK_PX;
  if (second && (writes || lastClick.writes)) {
    swallow(event);
    lastClick.at = at;
  } else lastClick = { x, y, at, writes };
}

const picture = () => document.querySelector(".wl-picture")?.src;
const keyOf = (control) => [...control.classList].find((name) => name.startsWith("st-key-"));
const controlFor = (key) =>
  [...document.querySelectorAll(CONTROL)].find(
    (control) => control.querySelector("kbd")?.textContent.toLowerCase() === key.toLowerCase(),
  );

/** A new picture can arrive a moment before its controls. A key pressed then waits for them. */
function press(key, seen) {
  const control = controlFor(key);
  if (!control || picture() !== seen) return;
  const lagging = `[data-test-script-state="running"] .${lastKey?.control}`;
  if (lastKey && lastKey.seen !== seen && document.querySelector(lagging))
    return requestAnimationFrame(() => press(key, seen));
  lastKey = { seen, control: keyOf(control) };
  control.querySelector("button").click();
}

// Streamlit's own shortcuts repeat, and miss a key that goes down before the last one is up.
function onKey(event) {
  const [target] = event.composedPath();
  const submits = ["Enter", " "].includes(event.key) && target.closest?.(CONTROL);
  const enters = event.key === "Enter" && target.matches?.('[data-testid="stForm"] input');
  if (event.repeat && (submits || enters)) return swallow(event);
  if (target.matches?.("input:not([type=radio], [type=checkbox]), textarea, select")) return;
  if (event.ctrlKey || event.metaKey || event.altKey || !event.key) return;
  if (controlFor(event.key)) {
    swallow(event);
    if (!event.repeat) press(event.key, picture());
  }
}

export default function () {
  if (window.wardlensWrites) return;
  window.wardlensWrites = true;
  window.addEventListener("click", onClick, true);
  window.addEventListener("keydown", onKey, true);
}
