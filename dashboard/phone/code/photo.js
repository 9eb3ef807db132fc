// A photo with its objects outlined and numbered. The server has found room for each number.

import { withPicture } from "./parts.js";

const AROUND = 0.12; // of an object's longer side, in its close-up

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function picture({ key, picture, width, height }) {
  const image = shape("image", { width, height, preserveAspectRatio: "none" });
  withPicture(`/inspect/photos/${key}?${picture}`, (src) => image.setAttribute("href", src));
  return image;
}

function outline({ rings }, className) {
  return shape("path", {
    class: className,
    d: rings.map((ring) => `M${ring.join(" ")}Z`).join(""),
  });
}

function label(number, { centre: [x, y], points_at: [toX, toY] }, radius) {
  return [
    shape("path", { class: "leader", d: `M${x},${y} ${toX},${toY}` }),
    shape("circle", { cx: x, cy: y, r: radius }),
    shape("text", { x, y, "font-size": radius * 1.15 }, number),
  ];
}

/** `classOf(object)` styles an object. `onTap` gets an object, or else the point that was tapped. */
export function outlinedPhoto(photo, classOf, onTap) {
  const group = (object, ...children) =>
    shape("g", { class: classOf(object), "data-object": object.number }, ...children);
  const svg = shape(
    "svg",
    { class: "photo", viewBox: photo.view.join(" "), role: "img", "aria-label": "The photo" },
    picture(photo),
    // A thin instrument is easier to hit by its surroundings, but never at another's expense.
    ...photo.objects.map((object) => group(object, outline(object.drawing, "reach"))),
    ...photo.objects.map((object) =>
      group(object, outline(object.drawing, "halo"), outline(object.drawing, "edge")),
    ),
    ...photo.objects.map((object) =>
      group(object, ...label(object.number, object.drawing, photo.radius)),
    ),
  );
  svg.onclick = (event) => {
    const number = Number(event.target.closest("[data-object]")?.dataset.object);
    const point = new DOMPoint(event.x, event.y).matrixTransform(svg.getScreenCTM().inverse());
    const inside = point.x >= 0 && point.y >= 0 && point.x < photo.width && point.y < photo.height;
    if (number || inside) onTap(number || null, point);
  };
  return svg;
}

export function closeUp(photo, { drawing }) {
  if (!drawing) return null;
  const [x, y, width, height] = drawing.box;
  const side = Math.max(width, height) * (1 + 2 * AROUND);
  const view = [x + (width - side) / 2, y + (height - side) / 2, side, side].join(" ");
  return shape(
    "svg",
    { class: "close-up", viewBox: view, "aria-hidden": true },
    picture(photo),
    outline(drawing, "edge"),
  );
}
