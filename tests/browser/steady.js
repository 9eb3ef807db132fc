// Runs in every page of the tests, so that they depend neither on the machine's pace nor on luck.

(() => {
  // Fields of Streamlit's messages: BackMsg, its ClientState, and ForwardMsg.
  const [RERUN_SCRIPT, IS_AUTO_RERUN, NEW_SESSION, SCRIPT_FINISHED] = [11, 6, 4, 6];
  const FINISHED_EARLY_FOR_RERUN = 2;
  const UNANSWERED_MS = 5000; // Streamlit never answers for a fragment that is gone
  const GIVE_UP_MS = 300_000;
  const POLL_MS = 20;

  /** Reads a protobuf's numbers and nested messages, by field. */
  function fields(bytes) {
    const found = {};
    let at = 0;
    const number = (scale = 1) => {
      const byte = bytes[at++];
      return (byte & 127) * scale + (byte & 128 ? number(scale * 128) : 0);
    };
    while (at < bytes.length) {
      const [tag, value] = [number(), number()];
      found[tag >> 3] = (tag & 7) === 2 ? bytes.subarray(at, (at += value)) : value;
    }
    return found;
  }

  // The page's own state says "notRunning" until the server answers a click, and again between the
  // run that writes and the one that redraws. Only the socket tells when a click has had its effect.
  let phase = "loading";
  let since = 0;
  const enter = (next) => ([phase, since] = [next, performance.now()]);

  window.WebSocket = class extends WebSocket {
    constructor(...given) {
      super(...given);
      this.addEventListener("close", () => enter("rest"));
      this.addEventListener("message", ({ data }) => {
        const message = fields(new Uint8Array(data));
        if (message[SCRIPT_FINISHED] === FINISHED_EARLY_FOR_RERUN) enter("running");
        else if (phase === "asked" && NEW_SESSION in message) enter("running");
        else if (phase === "running" && SCRIPT_FINISHED in message) enter("drawing");
      });
    }

    send(bytes) {
      const rerun = fields(bytes)[RERUN_SCRIPT];
      if (rerun && !fields(rerun)[IS_AUTO_RERUN]) enter("asked");
      super.send(bytes);
    }
  };

  const has = (selector) => Boolean(document.querySelector(selector));
  // While a section unfolds, its controls stand still and are then carried off.
  const unfolds = (animation) =>
    animation.playState === "running" && animation.effect.getTiming().iterations !== Infinity;

  function isAtRest() {
    if (document.readyState === "loading") return false;
    if (!has("#root")) return true; // no page of Streamlit's
    const waited = performance.now() - since;
    const isOver = phase === "asked" ? waited > UNANSWERED_MS : phase === "drawing" && waited > 10;
    if (isOver && has("[data-test-script-state=notRunning]")) enter("rest");
    if (phase !== "rest" || has("[data-testid=stSkeleton]")) return false;
    return !document.getAnimations().some(unfolds);
  }

  // Every frame of a fade is drawn by the processor.
  const still = new CSSStyleSheet();
  still.replaceSync(`*, ::before, ::after {
    transition: none !important; animation-duration: 0s !important; caret-animation: manual;
  }`);
  document.adoptedStyleSheets = [still];

  // The pages know a double click by its events' times, so those are the test's to set.
  let skew = 0;
  let lastDown = 0;
  let gap = null;
  for (const type of ["pointerdown", "mousedown", "click"])
    addEventListener(
      type,
      (event) => {
        if (type === "pointerdown") {
          if (gap) [skew, gap] = [lastDown + gap - event.timeStamp, null];
          lastDown = event.timeStamp + skew;
        }
        Object.defineProperty(event, "timeStamp", { value: event.timeStamp + skew });
      },
      true,
    );

  window.steady = {
    /** Waits until the page has answered all that was done. The next press is then a new one. */
    async atRest() {
      const began = performance.now();
      const nap = (ms) => new Promise((wake) => setTimeout(wake, ms));
      await nap(0); // Streamlit sends a press by a timer
      while (!isAtRest()) {
        if (performance.now() - began > GIVE_UP_MS) throw new Error(`The page is still ${phase}.`);
        await nap(POLL_MS);
      }
      skew += 1000;
    },
    nextPressAfter(ms) {
      gap = ms;
    },
  };
})();
