// Draws masks, their numbers and the gesture in progress, at the screen's resolution.

import { both, combine, either, firstOnly } from "./mask.js";

export const UNLABELLED = "#ffd600";
const FOUND_TEXT = "#ff5a36";

export function drawOverlay(context, editor, gesture) {
  const { image, viewport } = editor;
  const objects = image.objects.map((object, number) => ({ ...object, number: number + 1 }));
  if (gesture.mask && !editor.object) objects.push({ key: null, label: null });
  for (const object of objects) {
    const selected = object.key === editor.selected;
    const mask = (selected && gesture.mask) || object.mask;
    const colour = editor.store.classOf(object.label)?.colour ?? UNLABELLED;
    if (mask?.box) drawMask(context, viewport, mask, colour, selected, editor.settings.opacity);
    else if (object.box) drawPath(context, viewport, corners(object.box), colour, true);
    const box = mask?.box ?? object.box;
    if (box && image.objects.length > 1 && object.number)
      drawNumber(context, viewport, box, object.number, selected);
  }
  for (const box of image.text_boxes ?? [])
    drawPath(context, viewport, corners(box), FOUND_TEXT, true);
  for (const [x, y, inside] of editor.prompt?.clicks ?? []) {
    drawBadge(context, viewport.toStage({ x, y }), inside ? "+" : "−", "#fff", "#16262e", 7);
  }
  if (gesture.path) drawPath(context, viewport, gesture.path, "#fff", gesture.closed);
  if (gesture.start) drawBadge(context, viewport.toStage(gesture.start), "", "#fff", "#16262e", 5);
  if (gesture.brush) {
    context.beginPath();
    context.arc(gesture.brush.x, gesture.brush.y, editor.settings.size / 2, 0, 2 * Math.PI);
    strokeOnAnyGround(context, "#fff");
  }
}

export function drawCrosshair(context, { x, y }) {
  context.beginPath();
  for (const [dx, dy] of [
    [1, 0],
    [-1, 0],
    [0, 1],
    [0, -1],
  ]) {
    context.moveTo(x + 3 * dx, y + 3 * dy);
    context.lineTo(x + 14 * dx, y + 14 * dy);
  }
  strokeOnAnyGround(context, "#fff");
}

export function corners([x, y, width, height]) {
  return [
    { x, y },
    { x: x + width, y },
    { x: x + width, y: y + height },
    { x, y: y + height },
  ];
}

function drawMask(context, viewport, mask, colour, selected, opacity) {
  if (!opacity) return;
  const { width, height } = context.canvas.getBoundingClientRect();
  const [left, , breadth] = mask.box;
  const first = Math.max(Math.floor(left * viewport.scale + viewport.x) - 2, -2);
  const last = Math.min(Math.ceil((left + breadth) * viewport.scale + viewport.x) + 2, width + 2);
  const columns = [];
  for (let x = first; x < last; x++) columns.push(onScreen(mask, viewport, x, height));

  const fill = (spansOf) => {
    columns.forEach((_, at) => {
      const spans = spansOf(at);
      for (let i = 0; i < spans.length; i += 2)
        context.fillRect(first + at, spans[i], 1, spans[i + 1] - spans[i]);
    });
  };
  // The rim lies just outside the mask, so that a thin instrument is not hidden by it.
  const rim = (reach) => (at) => {
    const near = columns
      .slice(Math.max(at - reach, 0), at + reach + 1)
      .reduce((a, b) => combine(a, b, either));
    let grown = [];
    for (let i = 0; i < near.length; i += 2)
      grown = combine(grown, [near[i] - reach, near[i + 1] + reach], either);
    return combine(grown, columns[at], firstOnly);
  };
  context.fillStyle = selected ? "#fff" : colour;
  if (selected) fill(rim(2));
  context.fillStyle = colour;
  fill(rim(1));
  context.globalAlpha = selected ? opacity : opacity * 0.6;
  fill((at) => columns[at]);
  context.globalAlpha = 1;
}

/** The spans of one screen column: all of the image's columns that fall into it. */
function onScreen(mask, viewport, x, height) {
  const centre = (x + 0.5 - viewport.x) / viewport.scale;
  const reach = Math.max(1 / viewport.scale - 1, 0) / 2;
  let spans = [];
  for (let column = Math.floor(centre - reach); column <= centre + reach; column++) {
    for (let i = 0, source = mask.columns[column] ?? []; i < source.length; i += 2) {
      const top = Math.round(source[i] * viewport.scale + viewport.y);
      const bottom = Math.max(Math.round(source[i + 1] * viewport.scale + viewport.y), top + 1);
      spans = combine(spans, [top, bottom], either);
    }
  }
  return combine(spans, [-3, height + 3], both);
}

function drawPath(context, viewport, points, colour, closed) {
  context.beginPath();
  for (const { x, y } of points.map((point) => viewport.toStage(point))) context.lineTo(x, y);
  if (closed) context.closePath();
  strokeOnAnyGround(context, colour);
}

function strokeOnAnyGround(context, colour) {
  Object.assign(context, { strokeStyle: "#16262eaa", lineWidth: 3.5, lineJoin: "round" }).stroke();
  Object.assign(context, { strokeStyle: colour, lineWidth: 1.5 }).stroke();
}

function drawNumber(context, viewport, [x, y, width], number, selected) {
  const top = viewport.toStage({ x: x + width / 2, y });
  const [ground, ink] = selected ? ["#fff", "#16262e"] : ["#16262e", "#fff"];
  drawBadge(
    context,
    { x: top.x, y: Math.max(top.y - 14, 12) },
    objectLetter(number),
    ground,
    ink,
    10,
  );
}

/** Objects get letters, because the digits are the classes' keys. */
export const objectLetter = (number) =>
  number <= 26 ? String.fromCharCode(64 + number) : `${number}`;

function drawBadge(context, { x, y }, text, ground, ink, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(context, { fillStyle: ground, strokeStyle: ink, lineWidth: 1 }).fill();
  context.stroke();
  const style = {
    fillStyle: ink,
    font: "600 12px system-ui",
    textAlign: "center",
    textBaseline: "middle",
  };
  Object.assign(context, style).fillText(text, x, y + 0.5);
}
