// The two canvases: the picture below, and masks above. Each is drawn at most once a frame.

import { drawCrosshair, drawOverlay } from "./overlay.js";

const SHARPEN_AFTER_MS = 200;
const CRISP_FROM_SCALE = 4;

export class Stage {
  #frame = 0;
  #drawn = null;
  #full = null; // { wanted, bitmap }
  #timer = 0;

  constructor(element, editor, tools, crosshair) {
    Object.assign(this, { element, editor, tools, crosshair });
    [this.picture, this.overlay] = element.querySelectorAll("canvas");
    new ResizeObserver(() => {
      editor.viewport.resize(element.clientWidth, element.clientHeight);
      this.draw();
    }).observe(element);
  }

  draw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#drawPicture();
      const context = this.#cleared(this.overlay);
      if (!this.editor.image) return;
      drawOverlay(context, this.editor, this.tools.preview());
      if (this.crosshair.at) drawCrosshair(context, this.crosshair.at);
    });
  }

  #drawPicture() {
    const { image, viewport, settings } = this.editor;
    const full = this.#sharper();
    const bitmap = full ?? this.editor.bitmap;
    const { scale, x, y } = viewport;
    // A 16-bit film's full picture comes with its window applied.
    this.picture.style.filter = filter(
      full && image.bits > 8 ? { invert: settings.invert } : settings,
    );
    const state = [bitmap, image, scale, x, y, this.element.clientWidth, this.element.clientHeight];
    if (state.every((value, at) => value === this.#drawn?.[at])) return;
    this.#drawn = state;
    const context = this.#cleared(this.picture);
    context.imageSmoothingEnabled = scale < CRISP_FROM_SCALE;
    if (image) context.drawImage(bitmap, x, y, image.width * scale, image.height * scale);
    Object.assign(this.element.dataset, { image: image?.id ?? "", scale, x, y });
  }

  /** The full picture, if zoom or window call for it and it has arrived. */
  #sharper() {
    const { image, bitmap, viewport, settings, pictures } = this.editor;
    const { level, window } = settings;
    const windowed = image?.bits > 8 && (level !== 0.5 || window !== 1);
    const range = windowed
      ? [level - window / 2, level + window / 2].map((end) => end.toFixed(4))
      : null;
    const wanted = `${image?.picture} ${range}`;
    if (this.#full?.wanted === wanted) return this.#full.bitmap;
    clearTimeout(this.#timer);
    this.#full?.bitmap?.close();
    this.#full = null;
    const blurred =
      image &&
      pictures.isReduced(image) &&
      image.width * viewport.scale * devicePixelRatio > bitmap.width * 1.2;
    if (windowed || blurred) {
      const full = { wanted };
      this.#full = full;
      this.#timer = setTimeout(async () => {
        full.bitmap = await pictures.full(image, range).catch(() => undefined);
        this.draw();
      }, SHARPEN_AFTER_MS);
    }
    return undefined;
  }

  #cleared(canvas) {
    const size = [this.element.clientWidth, this.element.clientHeight].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    const context = canvas.getContext("2d");
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    return context;
  }
}

/** Window and level as CSS: shown = (grey - level) / window + 1/2. */
function filter({ level = 0.5, window = 1, invert }) {
  // Brightening would clip before the contrast is applied, so a low level is done on the negative.
  const negative = level < 0.5;
  const high = negative ? 1 - level : level;
  const stretch =
    high === 0.5 && window === 1
      ? ""
      : `brightness(${0.5 / high}) contrast(${(2 * high) / window})`;
  return `${negative ? "invert(1)" : ""} ${stretch} ${negative !== invert ? "invert(1)" : ""}`.trim();
}
