// An object's close-up, with what it may be. Each choice is one tap.

import { element } from "../../editor/code/dom.js";
import { box, button, itemPicture, named, select, small } from "./parts.js";
import { closeUp } from "./photo.js";

const LIKELIEST_FIRST = 3;
const WITH_PICTURES = 8;

/** The question that a doubt puts, with every answer to it. */
export function doubtCard(inspection, doubt, onShow) {
  const object = inspection.object(doubt.object);
  // For an unknown object the model's guess is only the first of the choices, and no question.
  const isGuessed = object.verdict !== "unknown" || doubt.twin;
  const name = isGuessed ? inspection.line(doubt.line)?.name : null;
  const say = (another) => () =>
    inspection.act("identify", { object: object.number, identity: "item", name, another });
  const answers = doubt.twin
    ? [button(`Same as ${doubt.twin}`, say(false)), button("Another one", say(true), "primary")]
    : [name && button("Yes", say(null), "primary")];
  const twin = doubt.twin && inspection.object(doubt.twin);
  const why = twin ? `One is counted already, as ${twin.number} on another photo.` : object.reason;
  const beside = twin
    ? closeUp(inspection.photoOf(twin.number), twin)
    : name && itemPicture(inspection.state.classes[name]);
  return card(
    object,
    about(inspection, object, onShow, name ? `${name}?` : "What is this?", why, beside),
    box("row", noItemButton(inspection, object), ...answers),
    choices(inspection, object, name),
  );
}

/** An object that needs nobody, with the ways to correct it once it is `open`. */
export function objectCard(inspection, object, open, onShow) {
  const [title, detail] = describe(object);
  const said = inspection.awaits("object", object.number) ? "On its way…" : detail;
  const heading = about(inspection, object, onShow, title, said);
  if (!open || !inspection.editable) return card(object, heading);
  const { number, name } = object;
  const say = (details) => () => inspection.act("identify", { object: number, ...details });
  const buttons = box(
    "row",
    object.identity && button("Undo", say({ identity: null })),
    object.identity !== "not_an_item" && noItemButton(inspection, object),
    object.repeats && button("Another one", say({ identity: "item", name, another: true })),
  );
  return card(object, heading, buttons, choices(inspection, object, name));
}

function describe({ identity, name, guess, verdict, ticked, repeats, reason }) {
  const before = guess && guess !== name && ticked ? ` The model had ticked it as ${guess}.` : "";
  if (identity === "not_an_item") return ["Not an item", before];
  if (identity === "unlisted") return ["Something else", before];
  if (repeats) return [name, `Not counted, since it may be ${repeats} on another photo.`];
  if (name) return [name, identity ? `Named by a person.${before}` : "Ticked by the model."];
  return [guess && verdict !== "unknown" ? `Perhaps ${guess}` : "Unknown", reason];
}

function card(object, ...children) {
  const node = box("card", ...children);
  node.dataset.object = object.number;
  return node;
}

function about(inspection, object, onShow, title, detail, beside = null) {
  const number = element("span", { className: "number" }, object.number);
  const words = box("words", element("h3", {}, number, " ", named(title)), small(detail));
  const picture = closeUp(inspection.photoOf(object.number), object);
  return button([picture, words, beside], () => onShow(object.number), "about");
}

function noItemButton(inspection, { number }) {
  return button("Not an item", () =>
    inspection.act("identify", { object: number, identity: "not_an_item" }),
  );
}

/** The other items: the model's likeliest, then those that the list still lacks, then the rest. */
function choices(inspection, object, but) {
  const { lines, classes } = inspection.state;
  const say = (details) => inspection.act("identify", { object: object.number, ...details });
  const names = new Set([
    ...object.likeliest.filter((name) => name !== but).slice(0, LIKELIEST_FIRST),
    ...lines.filter((line) => !line.in_order).map((line) => line.name),
    ...object.likeliest,
    ...lines.map((line) => line.name),
    ...Object.keys(classes),
  ]);
  names.delete(but);
  const pictured = [...names].slice(0, WITH_PICTURES);
  const rest = [...names].slice(WITH_PICTURES).sort((one, other) => one.localeCompare(other));
  const more = select([["", "More…"], ...rest.map((name) => [name, name])], "", {
    ariaLabel: "Another item",
    onchange: () => more.value && say({ identity: "item", name: more.value }),
  });
  return box(
    "choices",
    ...pictured.map((name) =>
      button([itemPicture(classes[name]), named(name)], () => say({ identity: "item", name })),
    ),
    rest.length > 0 && more,
    button("Something else", () => say({ identity: "unlisted" })),
  );
}
