// Decoded pictures: the next few at the size of a screen, and the one in view in full if need be.

const SCREEN_SIDE = 1400; // as the server makes them
const KEPT = 24;
const FETCHES_AHEAD = 2; // a browser has six connections to a host, and saving must get one

async function decode(url) {
  const response = await fetch(url).catch(() => null);
  if (response?.status === 404)
    throw Object.assign(new Error(await response.text()), { isFinal: true });
  if (!response?.ok) throw new Error("The picture could not be loaded.");
  return createImageBitmap(await response.blob());
}

export class Pictures {
  #screens = new Map();
  #ahead = [];
  #fetching = 0;

  /** Resolves to a bitmap. */
  screen(image) {
    const size = this.isReduced(image) || image.bits > 8 ? "screen" : "full";
    const loading =
      this.#screens.get(image.picture) ?? decode(`/pictures/${image.picture}/${size}`);
    this.#screens.delete(image.picture);
    this.#screens.set(image.picture, loading);
    loading.catch(() => this.#screens.delete(image.picture));
    if (this.#screens.size > KEPT) this.#screens.delete(this.#screens.keys().next().value);
    return loading;
  }

  isReduced(image) {
    return Math.max(image.width, image.height) > SCREEN_SIDE;
  }

  /** Every pixel. `window` is the [low, high] part of a 16-bit film's range to show. */
  full(image, window) {
    return decode(`/pictures/${image.picture}/full${window ? `?window=${window}` : ""}`);
  }

  fetchAhead(images) {
    this.#ahead = images.filter((image) => !this.#screens.has(image.picture));
    while (this.#fetching < FETCHES_AHEAD && this.#ahead.length) this.#work();
  }

  async #work() {
    this.#fetching += 1;
    while (this.#ahead.length) await this.screen(this.#ahead.shift()).catch(() => null);
    this.#fetching -= 1;
  }
}
