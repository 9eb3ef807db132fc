// A line of the list: how it stands, and what a person can say of it.

import { element } from "../../editor/code/dom.js";
import { box, button, field, itemPicture, named, select, small } from "./parts.js";

const SIGNS = { present: "✓", replaced: "✓", "to check": "?" };
const REMARKS = ["missing", "replaced", "damaged", "expired"];
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

/** A line that is `asked` offers its two usual answers. One that is `open` offers them all. */
export function lineCard(inspection, line, { asked, open, objects, onShow }) {
  const count = (details) => () => inspection.act("count", { line: line.number, ...details });
  const title = element(
    "h3",
    {},
    line.quantity > 1 && `${line.quantity} × `,
    named(line.name),
    line.critical && element("em", {}, "critical"),
  );
  const words = box("words", title, small(standing(inspection, line)));
  const sign = !asked && element("b", { className: "sign" }, SIGNS[line.state] ?? "✕");
  const heading = button([itemPicture(line.class_id), words, sign], onShow, "about");
  heading.ariaExpanded = open;
  const there = button(
    line.quantity > 1 ? `All ${line.quantity} are there` : "It is there",
    count({ by_hand: line.quantity }),
    "primary",
  );
  const missing = button("Missing", count({ by_hand: line.by_hand, remark: "missing" }));
  const node = box(
    `card line ${line.in_order ? "good" : line.state === "to check" ? "open" : "bad"}`,
    heading,
    asked && box("row", missing, there),
    open && inspection.editable && !asked && !line.in_order && box("row", there),
    ...(open && inspection.editable ? notes(inspection, line, asked, count) : []),
    ...(open ? objects() : []),
  );
  node.dataset.line = line.number;
  return node;
}

function standing(inspection, line) {
  if (inspection.awaits("line", line.number)) return "On its way…";
  const seen = inspection.objects.filter(({ name, repeats }) => name === line.name && !repeats);
  const by = { model: "the model", person: "a person" }[line.by] ?? "the model and a person";
  const state = { present: `Ticked by ${by}`, "to check": "Not ticked" }[line.state];
  const isPartial = line.found > 0 && line.found < line.quantity;
  return [
    state ?? capitalised(line.state),
    isPartial && `${line.found} of ${line.quantity} found`,
    seen.length > line.quantity && `${seen.length - line.quantity} more than listed`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function notes(inspection, line, asked, count) {
  const remarks = REMARKS.filter((remark) => !(asked && remark === "missing")).map((remark) => {
    const isThere = remark === "damaged" || remark === "expired";
    const by_hand = line.by_hand ?? (isThere ? 1 : null);
    const node = button(capitalised(remark), count({ by_hand, remark }));
    node.ariaPressed = line.remark === remark;
    return node;
  });
  const undo = (line.remark || line.by_hand !== null) && button("Undo", count({}));
  const numbers = Array.from({ length: line.quantity + 1 }, (_, number) => [number, number]);
  const onchange = ({ target }) => {
    const by_hand = Number(target.value);
    const remark = by_hand < line.quantity ? "missing" : null;
    inspection.act("count", { line: line.number, by_hand, remark });
  };
  return [
    box("row chips", ...remarks, undo),
    line.quantity > 1 && field("How many in all?", select(numbers, line.found, { onchange })),
  ];
}
