// Keeps a held key, and the second half of a double click, from deciding whatever comes next.

const CONTROL = '[class*="st-key-write-"]';
const DOUBLE_CLICK_MS = 500;
const DOUBLE_CLICK_PX = 8;
const SENDING_MS = 500; // for which a page that was just pressed may still look at rest

let lastClick = null;
let lastKeyAt = -Infinity;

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

const picture = () => document.querySelector(".wl-picture");
const isOld = (node) => Boolean(node?.closest('[data-stale="true"]'));
const isDrawing = () =>
  performance.now() - lastKeyAt < SENDING_MS ||
  !document.querySelector('[data-test-script-state="notRunning"]');
const controlFor = (key) =>
  [...document.querySelectorAll(CONTROL)].find(
    (control) => control.querySelector("kbd")?.textContent.toLowerCase() === key.toLowerCase(),
  );

/** A key is for the picture that was `seen`. If its control is still on the way, it waits. */
function press(key, seen) {
  if (picture()?.src !== seen) return;
  const control = controlFor(key);
  const arrived = control && (!isOld(control) || isOld(picture()));
  if (arrived) {
    lastKeyAt = performance.now();
    control.querySelector("button").click();
  } else if (seen && isDrawing()) requestAnimationFrame(() => press(key, seen));
}

// Streamlit's own shortcuts repeat, and miss a key that goes down before the last one is up.
function onKey(event) {
  const [target] = event.composedPath();
  const submits = ["Enter", " "].includes(event.key) && target.closest?.("button");
  const enters = event.key === "Enter" && target.matches?.('[data-testid="stForm"] input');
  if (event.repeat && (submits || enters)) return swallow(event);
  if (target.matches?.("input:not([type=radio], [type=checkbox]), textarea, select")) return;
  if (event.ctrlKey || event.metaKey || event.altKey || !event.key) return;
  if (controlFor(event.key)) swallow(event);
  if (!event.repeat) press(event.key, picture()?.src);
}

export default function () {
  if (window.wardlensWrites) return;
  window.wardlensWrites = true;
  window.addEventListener("click", onClick, true);
  window.addEventListener("keydown", onKey, true);
}
