// Between the stage, in CSS pixels, and the image, in its own pixels.

const MARGIN = 0.97;
const MAX_SCALE = 40;

export class Viewport {
  scale = 1;
  x = 0;
  y = 0;
  #fitted = true;
  #image = { width: 1, height: 1 };
  #stage = { width: 1, height: 1 };

  get #fitScale() {
    return (
      MARGIN *
      Math.min(this.#stage.width / this.#image.width, this.#stage.height / this.#image.height)
    );
  }

  resize(width, height) {
    this.#stage = { width, height };
    if (this.#fitted) this.fit();
  }

  fit(image = this.#image) {
    this.#image = image;
    this.#fitted = true;
    this.scale = this.#fitScale;
    this.x = (this.#stage.width - image.width * this.scale) / 2;
    this.y = (this.#stage.height - image.height * this.scale) / 2;
  }

  /** Keeps the image's point under `about` where it is. */
  zoom(factor, about = { x: this.#stage.width / 2, y: this.#stage.height / 2 }) {
    const fixed = this.toImage(about);
    this.scale = Math.min(
      Math.max(this.scale * factor, this.#fitScale / 2),
      Math.max(MAX_SCALE, this.#fitScale),
    );
    [this.x, this.y] = [about.x - fixed.x * this.scale, about.y - fixed.y * this.scale];
    this.#fitted = false;
  }

  /** Never so far that the image is out of sight. */
  pan(dx, dy) {
    const within = (at, side, room) => Math.min(Math.max(at, 40 - side * this.scale), room - 40);
    this.x = within(this.x + dx, this.#image.width, this.#stage.width);
    this.y = within(this.y + dy, this.#image.height, this.#stage.height);
    this.#fitted = false;
  }

  toImage({ x, y }) {
    return { x: (x - this.x) / this.scale, y: (y - this.y) / this.scale };
  }

  toStage({ x, y }) {
    return { x: x * this.scale + this.x, y: y * this.scale + this.y };
  }
}
