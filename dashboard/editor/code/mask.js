// A mask in image coordinates, kept as the spans that it covers in each column: [top, bottom, ...].
// The cost of an edit or of a frame depends on the outline's length, not on the megapixels.
// A mask never changes: each operation returns a new one, which shares the untouched columns.

const NONE = [];

/** The spans in which `keep(inA, inB)` holds. */
export function combine(a, b, keep) {
  const spans = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    const y = Math.min(a[i] ?? Infinity, b[j] ?? Infinity);
    while (a[i] === y) i++;
    while (b[j] === y) j++;
    if (keep(i % 2 === 1, j % 2 === 1) !== (spans.length % 2 === 1)) spans.push(y);
  }
  return spans.length ? spans : NONE;
}

export const either = (a, b) => a || b;
export const both = (a, b) => a && b;
export const firstOnly = (a, b) => a && !b;

export class Mask {
  #box;

  constructor(width, height, columns = new Array(width).fill(NONE)) {
    Object.assign(this, { width, height, columns });
  }

  /** From COCO's compressed run lengths: 5 bits a character, each run relative to the last but one. */
  static decode(counts, width, height) {
    const runs = [];
    for (let at = 0; at < counts.length; ) {
      let [run, weight, bits] = [0, 1, 0];
      do {
        bits = counts.charCodeAt(at++) - 48;
        run += (bits & 0x1f) * weight;
        weight *= 32;
      } while (bits & 0x20);
      if (bits & 0x10) run -= weight;
      runs.push(runs.length > 2 ? run + runs.at(-2) : run);
    }
    const mask = new Mask(width, height);
    let start = 0;
    runs.forEach((run, number) => {
      const end = start + run;
      for (let x = Math.floor(start / height); number % 2 && run && x * height < end; x++) {
        const span = [Math.max(start - x * height, 0), Math.min(end - x * height, height)];
        mask.columns[x] = mask.columns[x].concat(span);
      }
      start = end;
    });
    return mask;
  }

  /** COCO's plain run lengths: background and object in turn, down the columns. */
  runs() {
    const edges = [];
    this.columns.forEach((spans, x) => {
      for (const y of spans) {
        const edge = x * this.height + y;
        if (edges.at(-1) === edge) edges.pop();
        else edges.push(edge);
      }
    });
    if (edges.at(-1) !== this.width * this.height) edges.push(this.width * this.height);
    return edges.map((edge, number) => edge - (edges[number - 1] ?? 0));
  }

  /** [x, y, width, height], or null for an empty mask. */
  get box() {
    if (this.#box === undefined) {
      let [left, right, top, bottom] = [-1, -1, Infinity, 0];
      this.columns.forEach((spans, x) => {
        if (!spans.length) return;
        if (left < 0) left = x;
        [right, top, bottom] = [x + 1, Math.min(top, spans[0]), Math.max(bottom, spans.at(-1))];
      });
      this.#box = left < 0 ? null : [left, top, right - left, bottom - top];
    }
    return this.#box;
  }

  has({ x, y }) {
    return (this.columns[Math.floor(x)] ?? NONE).filter((edge) => edge <= y).length % 2 === 1;
  }

  /** The middle of a span, as far as can be from `point`. */
  farthestFrom(point) {
    let best = { distance: -1 };
    this.columns.forEach((spans, x) => {
      for (let at = 0; at < spans.length; at += 2) {
        const y = (spans[at] + spans[at + 1]) / 2;
        // Weighted by thickness, so that it does not land on the very tip.
        const distance = Math.hypot(x - point.x, y - point.y) * (spans[at + 1] - spans[at]);
        if (distance > best.distance) best = { x: x + 0.5, y, distance };
      }
    });
    return best;
  }

  with(other, keep) {
    const columns = this.columns.map((spans, x) => combine(spans, other.columns[x], keep));
    return new Mask(this.width, this.height, columns);
  }

  /** With the pixels whose centres lie in `shape`: see `polygon` and `disc`. */
  withShape(shape, keep) {
    const columns = keep === both ? new Array(this.width).fill(NONE) : this.columns.slice();
    const row = (y) => Math.min(Math.max(Math.round(y), 0), this.height);
    const last = Math.min(Math.round(shape.right), this.width);
    for (let x = Math.max(Math.round(shape.left), 0); x < last; x++) {
      columns[x] = combine(this.columns[x], shape.crossings(x + 0.5).map(row), keep);
    }
    return new Mask(this.width, this.height, columns);
  }

  /** With what a round brush covers on its way from one point to the next. */
  withStroke(from, to, radius, keep) {
    const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
    const [dx, dy] = [((from.y - to.y) * radius) / length, ((to.x - from.x) * radius) / length];
    const beside = (point, side) => ({ x: point.x + side * dx, y: point.y + side * dy });
    const band = polygon([beside(from, 1), beside(to, 1), beside(to, -1), beside(from, -1)]);
    return this.withShape(band, keep).withShape(disc(to, radius), keep);
  }
}

export function polygon(points) {
  const xs = points.map((point) => point.x);
  const crossings = (x) => {
    const ys = [];
    points.forEach((a, number) => {
      const b = points[(number + 1) % points.length];
      if (a.x <= x !== b.x <= x) ys.push(a.y + ((x - a.x) * (b.y - a.y)) / (b.x - a.x));
    });
    return ys.sort((first, second) => first - second);
  };
  return { left: Math.min(...xs), right: Math.max(...xs), crossings };
}

export function disc(centre, radius) {
  const crossings = (x) => {
    const half = Math.sqrt(Math.max(radius ** 2 - (x - centre.x) ** 2, 0));
    return [centre.y - half, centre.y + half];
  };
  return { left: centre.x - radius, right: centre.x + radius, crossings };
}
