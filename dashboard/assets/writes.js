// Makes each press count once, and for what was on the screen. A held key, or the second half of a
// double click, must not decide whatever comes next. A quick key must not be lost.

const CONTROL = '[class*="st-key-write-"]';
const DOUBLE_CLICK_MS = 500;
const DOUBLE_CLICK_PX = 8;
const RESEND_MS = 1000;
const MOST_RESENDS = 2;

let lastClick = null;
let resending = null;
let waiting = null; // the keys that were typed on a picture, until the page draws their buttons

function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

const isSecondHalf = ({ clientX, clientY, timeStamp, detail }) =>
  lastClick &&
  (detail > 1 || timeStamp - lastClick.at < DOUBLE_CLICK_MS) &&
  Math.hypot(clientX - lastClick.x, clientY - lastClick.y) < DOUBLE_CLICK_PX;

function onClick(event) {
  clearTimeout(resending);
  if (event.isTrusted) stopWaiting();
  if (!event.detail) return; // made by a key
  const { clientX: x, clientY: y, timeStamp: at } = event;
  const writes = Boolean(event.target.closest(CONTROL));
  if (isSecondHalf(event) && (writes || lastClick.writes)) {
    swallow(event);
    lastClick.at = at;
  } else lastClick = { x, y, at, writes };
}

// A list opens, and a slider moves, as soon as the mouse goes down.
function onMouseDown(event) {
  if (isSecondHalf(event) && lastClick.writes) swallow(event);
}

const picture = () => document.querySelector(".wl-picture")?.src;
const isOld = (node) => Boolean(node.closest('[data-stale="true"]'));
const buttonsFor = (key) =>
  [...document.querySelectorAll(".stButton kbd")]
    .filter((hint) => hint.textContent.toLowerCase() === key.toLowerCase().replace("escape", "esc"))
    .map((hint) => hint.closest("button"));

const drawnButton = (key) => buttonsFor(key).find((each) => !isOld(each));

const redrawing = new MutationObserver(pressWaitingKeys);

/**
 * Presses a key's button as soon as the page has drawn it, however long that takes. The key lapses
 * with its picture, or with a click or a later key's press, so it never acts after one of those.
 */
function press(key) {
  if (!waiting || waiting.seen !== picture()) waiting = { keys: [], seen: picture() };
  waiting.keys.push(key);
  redrawing.observe(document.body, { subtree: true, childList: true, attributes: true });
  pressWaitingKeys();
}

function pressWaitingKeys() {
  const { keys, seen } = waiting;
  const mayCome = seen || keys.some((key) => buttonsFor(key).length);
  if (picture() !== seen || !mayCome) return stopWaiting();
  const first = keys.findIndex(drawnButton);
  if (first < 0) return;
  stopWaiting();
  send(drawnButton(keys[first]), MOST_RESENDS);
  for (const key of keys.slice(first + 1)) press(key);
}

/** Streamlit can drop a quick press. A write that was made replaces its control, and counts once. */
function send(button, resends) {
  const name = button.closest(CONTROL)?.className.match(/st-key-write-\S+/)[0];
  const check = () => {
    const still = document.querySelector(`.${name} button`);
    if (!still) return;
    if (document.querySelector('[data-test-script-state="notRunning"]')) send(still, resends - 1);
    else resending = setTimeout(check, RESEND_MS);
  };
  button.click();
  if (name && resends) resending = setTimeout(check, RESEND_MS);
}

function stopWaiting() {
  waiting = null;
  redrawing.disconnect();
}

// Streamlit's own shortcuts repeat, and miss a key that goes down before the last one is up.
function onKey(event) {
  const [target] = event.composedPath();
  const submits = ["Enter", " "].includes(event.key) && target.closest?.("button");
  const enters = event.key === "Enter" && target.matches?.('[data-testid="stForm"] input');
  if (event.repeat && (submits || enters)) return swallow(event);
  if (target.matches?.("input:not([type=radio], [type=checkbox]), textarea, select")) return;
  if (event.ctrlKey || event.metaKey || event.altKey || !event.key) return;
  if (buttonsFor(event.key).length) swallow(event);
  if (!event.repeat) press(event.key);
}

export default function () {
  if (window.wardlensWrites) return;
  window.wardlensWrites = true;
  window.addEventListener("click", onClick, true);
  for (const down of ["pointerdown", "mousedown"]) window.addEventListener(down, onMouseDown, true);
  window.addEventListener("keydown", onKey, true);
}
