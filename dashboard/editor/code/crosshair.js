// A pointer that the keyboard moves, so that every tool also works without a mouse.

const POINTER = { pointerId: "keyboard", pointerType: "keyboard" };
const [TAP_PX, HELD_PX] = [4, 14];
const WAYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Crosshair {
  at = null; // on the stage. It is hidden until a key moves it, and again after a real click
  #down = false;

  constructor(stage, editor, tools) {
    Object.assign(this, { stage, tools });
    stage.addEventListener("pointerdown", () => this.#hide(), { capture: true });
    editor.addEventListener("leave", () => this.#letGo(null));
  }

  move(arrow, isHeld) {
    const { clientWidth: width, clientHeight: height } = this.stage;
    const [dx, dy] = WAYS[arrow].map((way) => way * (isHeld ? HELD_PX : TAP_PX));
    const { x, y } = this.at ?? { x: width / 2, y: height / 2 };
    const within = (place, side) => Math.min(Math.max(place, 0), side);
    this.at = { x: within(x + dx, width), y: within(y + dy, height) };
    this.tools.handle("pointermove", POINTER, this.at);
  }

  click() {
    this.toggleDrag();
    this.#letGo(this.at);
  }

  toggleDrag() {
    if (this.#down) {
      this.#letGo(this.at);
    } else if (this.at) {
      this.#down = true;
      this.tools.handle("pointerdown", POINTER, this.at);
    }
  }

  /** Without a place, the gesture is given up. */
  #letGo(at) {
    if (!this.#down) return;
    this.#down = false;
    this.tools.handle("pointerup", POINTER, at);
  }

  #hide() {
    this.#letGo(null);
    this.at = null;
  }
}
