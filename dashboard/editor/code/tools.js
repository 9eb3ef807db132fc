// What a mouse, a pen or a finger does on the stage.

import { Mask, either, firstOnly, polygon } from "./mask.js";
import { corners } from "./overlay.js";

const DRAG_FROM_PX = 6;
const CLOSE_WITHIN_PX = 12;
const [MIDDLE_BUTTON, RIGHT_BUTTON, PEN_ERASER] = [1, 2, 5];

const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

export class Tools {
  spaceHeld = false;
  #pointers = new Map(); // from id to its place on the stage
  #gesture = null; // { move, end, preview, isStroke }
  #begunOn = null; // its image
  #corners = []; // of the polygon so far
  #hover = null;
  #penDown = false;
  #handlers = {
    pointerdown: (event, at) => this.#down(event, at),
    pointermove: (event, at) => this.#move(event, at),
    pointerup: (event, at) => this.#up(event, at),
    pointercancel: (event) => this.#up(event, null),
    pointerout: () => (this.#hover = null),
    wheel: ({ deltaY, deltaMode }, at) =>
      this.editor.viewport.zoom(Math.exp(-deltaY * (deltaMode ? 0.05 : 0.002)), at),
    dblclick: () => this.closePolygon(),
    contextmenu: () => {},
  };

  constructor(element, editor, shapes, blackout, redraw) {
    Object.assign(this, { element, editor, shapes, blackout, redraw });
    const listener = (event) => {
      if (!editor.image || event.target.tagName !== "CANVAS") return;
      event.preventDefault();
      if (event.type === "pointerdown") event.target.setPointerCapture(event.pointerId);
      const { left, top } = element.getBoundingClientRect();
      this.handle(event.type, event, { x: event.clientX - left, y: event.clientY - top });
    };
    for (const type of Object.keys(this.#handlers)) {
      element.addEventListener(type, listener, { passive: false });
    }
    editor.addEventListener("leave", () => this.finish());
  }

  /** `at` is a place on the stage. */
  handle(type, event, at) {
    if (!this.editor.image) return;
    this.#handlers[type](event, at);
    this.editor.busy = Boolean(this.#gesture || this.#corners.length);
    this.redraw();
  }

  /** What to draw over the picture. */
  preview() {
    const { tool, viewport } = this.editor;
    const brush = tool === "brush" || tool === "eraser" ? this.#hover : null;
    if (!this.#corners.length) return { brush, ...this.#gesture?.preview?.() };
    const next = this.#hover ? [viewport.toImage(this.#hover)] : [];
    return { path: [...this.#corners, ...next], start: this.#corners[0] };
  }

  /** Says whether there was a polygon to close. */
  closePolygon() {
    const points = this.#corners.splice(0);
    if (points.length >= 3) this.shapes.draw(this.#maskToEdit().withShape(polygon(points), either));
    this.editor.busy = Boolean(this.#gesture);
    return points.length > 0;
  }

  /** Before the image, the object or the tool changes: what has been drawn so far is kept. */
  finish() {
    const gesture = this.#gesture;
    if (gesture?.isStroke) {
      this.#gesture = null;
      gesture.end();
    }
    this.closePolygon();
  }

  /** Says whether there was anything to drop. */
  cancel() {
    const had = this.editor.busy;
    [this.#gesture, this.#corners, this.editor.busy] = [null, [], false];
    return had;
  }

  dropLastCorner() {
    const corner = this.#corners.pop();
    this.editor.busy = Boolean(this.#gesture || this.#corners.length);
    return Boolean(corner);
  }

  #down(event, at) {
    if (event.pointerType === "touch" && this.#penDown) return; // the hand that holds the pen
    this.#penDown ||= event.pointerType === "pen";
    this.element.focus({ preventScroll: true });
    this.#pointers.set(event.pointerId, at);
    this.#hover = at;
    this.#begunOn = this.editor.image;
    // A second finger means that the first was the start of a pinch, not of a stroke.
    this.#gesture = this.#pointers.size > 1 ? this.#pinch() : this.#begin(event, at);
  }

  #move(event, at) {
    this.#hover = at;
    const from = this.#pointers.get(event.pointerId);
    if (!from) return;
    this.#pointers.set(event.pointerId, at);
    this.#gesture?.move?.(at, from);
  }

  #up(event, at) {
    if (!this.#pointers.delete(event.pointerId)) return;
    if (event.pointerType === "pen") this.#penDown = false;
    if (event.pointerType === "touch") this.#hover = null;
    const gesture = this.#gesture;
    this.#gesture = null;
    if (this.#begunOn === this.editor.image) gesture?.end?.(at);
  }

  #begin(event, at) {
    const { tool, viewport } = this.editor;
    if (event.button === MIDDLE_BUTTON || this.spaceHeld || tool === "move") {
      return { move: (to, from) => viewport.pan(to.x - from.x, to.y - from.y) };
    }
    const removing = event.altKey || event.button === RIGHT_BUTTON;
    if (event.button === PEN_ERASER || tool === "eraser") return this.#stroke(at, firstOnly);
    if (tool === "brush") return this.#stroke(at, removing ? firstOnly : either);
    if (tool === "polygon") return { end: (to) => to && this.#addCorner(to) };
    if (tool === "split") return this.#lasso(at);
    if (tool === "merge")
      return {
        end: (to) => to && this.shapes.mergeWith(this.shapes.objectAt(viewport.toImage(to))),
      };
    if (tool === "blackout")
      return this.#clickOrBox(
        at,
        () => {},
        (box) => this.blackout.confirm(box),
      );
    const intent =
      removing || tool === "remove"
        ? "remove"
        : event.shiftKey || tool === "add"
          ? "add"
          : "select";
    return this.#clickOrBox(
      at,
      (point) => this.shapes.click(point, intent),
      (box) => this.shapes.box(box, intent),
    );
  }

  #pinch() {
    const measure = () => {
      const [a, b] = this.#pointers.values();
      return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, span: apart(a, b) || 1 };
    };
    let last = measure();
    const move = () => {
      const now = measure();
      this.editor.viewport.pan(now.x - last.x, now.y - last.y);
      this.editor.viewport.zoom(now.span / last.span, now);
      last = now;
    };
    return { move };
  }

  #stroke(start, keep) {
    const { viewport, settings } = this.editor;
    let mask = this.#maskToEdit();
    const move = (to, from) => {
      // Never under a pixel's half diagonal, so that a dab always covers one.
      const radius = Math.max(settings.size / 2 / viewport.scale, Math.SQRT1_2);
      mask = mask.withStroke(viewport.toImage(from), viewport.toImage(to), radius, keep);
    };
    move(start, start);
    return { isStroke: true, move, end: () => this.shapes.draw(mask), preview: () => ({ mask }) };
  }

  #addCorner(at) {
    const { viewport } = this.editor;
    const closing =
      this.#corners.length >= 3 && apart(viewport.toStage(this.#corners[0]), at) < CLOSE_WITHIN_PX;
    if (closing) this.closePolygon();
    else this.#corners.push(viewport.toImage(at));
  }

  #lasso(start) {
    const { viewport } = this.editor;
    const path = [viewport.toImage(start)];
    return {
      move: (to) => path.push(viewport.toImage(to)),
      end: (to) => to && this.shapes.split(polygon(path)),
      preview: () => ({ path, closed: true }),
    };
  }

  #clickOrBox(start, onClick, onBox) {
    const { viewport, image } = this.editor;
    const origin = viewport.toImage(start);
    let box = null;
    const move = (to) => {
      if (!box && apart(to, start) < DRAG_FROM_PX) return;
      const end = viewport.toImage(to);
      const ends = (axis, side) =>
        [origin[axis], end[axis]]
          .map((at) => Math.round(Math.min(Math.max(at, 0), side)))
          .sort((a, b) => a - b);
      const [[left, right], [top, bottom]] = [ends("x", image.width), ends("y", image.height)];
      box = [left, top, right - left, bottom - top];
    };
    const end = (to) => {
      const onImage =
        origin.x >= 0 && origin.y >= 0 && origin.x < image.width && origin.y < image.height;
      if (to && box?.[2] && box[3]) onBox(box);
      else if (to && !box && onImage) onClick(origin);
    };
    return { move, end, preview: () => (box ? { path: corners(box), closed: true } : {}) };
  }

  #maskToEdit() {
    const { object, image } = this.editor;
    return object?.mask ?? new Mask(image.width, image.height);
  }
}
