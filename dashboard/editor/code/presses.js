// One press counts once. By the second half of a double click the next image, object or button is
// under the pointer, and nobody has looked at it.

const DOUBLE_MS = 500;
const SAME_PLACE_PX = { mouse: 8, pen: 20, touch: 30 };
// Where a second press straight after the first is meant.
const REPEATS = `[data-repeats], label, input, select,
  #stage:is([data-cursor=brush], [data-cursor=eraser], [data-cursor=polygon], [data-cursor=move]) canvas`;

/** Keeps double clicks, double taps and held keys from all the controls under `root`. */
export function countPressesOnce(root, tell, signal) {
  let last = null; // the press whose second half may follow
  let isSecond = false;
  let focused = null; // when the latest key went down
  const listen = (target, type, listener) =>
    target.addEventListener(type, listener, { capture: true, signal });
  const drop = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };

  listen(root, "pointerdown", (event) => {
    if (!event.isPrimary) return;
    isSecond =
      last?.button === event.button &&
      event.timeStamp - last.timeStamp < DOUBLE_MS &&
      Math.hypot(event.x - last.x, event.y - last.y) < SAME_PLACE_PX[event.pointerType];
    last = isSecond || !event.target.closest(REPEATS) ? event : null;
    if (isSecond) drop(event);
  });
  // `detail` is 0 for a key, and 2 for a double click as slow as this user's system allows.
  listen(root, "click", (event) => {
    if (!event.detail || !(isSecond || (last && event.detail === 2))) return;
    drop(event);
    tell("A double click counts once.");
  });
  listen(window, "keydown", (event) => {
    const control = root.activeElement;
    if (!event.repeat) [last, focused] = [null, control];
    // A held key presses no button again, and does not type into a box that it has opened.
    else if (event.key === "Enter" ? control : control !== focused && control?.matches("input"))
      drop(event);
  });
}
