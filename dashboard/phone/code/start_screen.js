// Choosing a checklist and its place, and starting with a photo.

import { newKey } from "../../editor/code/api.js";
import { element } from "../../editor/code/dom.js";
import { box, button, cameraButton, field, link, select, small } from "./parts.js";
import { newerModelNote } from "./teach_screen.js";
import { uploads } from "./uploads.js";
import { ask, go, may, memory, outbox, visitor } from "./visit.js";

export async function startScreen(root, query) {
  const { checklists, due, unfinished } = await ask("lists");
  const withId = (id) => checklists.find((each) => String(each.id) === id);
  const chosen = query.checklist
    ? withId(query.checklist)
    : (withId(memory.get("checklist")) ?? checklists[0]);
  const heading = element("h1", {}, "Inspect");
  root.append(element("header", {}, heading, account()));
  if (query.checklist && !chosen) {
    root.append(element("p", { className: "note bad" }, "That checklist is not here any longer."));
  }
  if (!checklists.length) {
    const advice = may("annotator")
      ? "Write one, or teach the model your items first."
      : "Ask an annotator for one.";
    root.append(element("p", { className: "note" }, `There is no checklist yet. ${advice}`));
  }
  root.append(
    box(
      "stack",
      chosen && may("annotator") && newerModelNote(chosen.dataset.id),
      ...listOf("Not finished", unfinished, ({ key, title, who, when }) =>
        link([title, small(`${who}, ${when}`)], { inspection: key }, "entry"),
      ),
      ...listOf("Due", due, ({ checklist, place, title }) =>
        link(title, { checklist, place }, "entry"),
      ),
      box("links", ...links(chosen)),
    ),
    box("start", checklists.length > 0 && chooser(checklists, chosen), ...starters(chosen, query)),
  );
}

function account() {
  const signOut = element("button", { className: "plain" }, "Sign out");
  return element("form", { method: "post", action: "/sign-out" }, small(visitor.name), signOut);
}

function listOf(title, entries, draw) {
  return entries.length ? [element("h2", {}, title), ...entries.map(draw)] : [];
}

function links(chosen) {
  const outside = (label, href) => element("a", { href }, label);
  return [
    may("annotator") && link("Teach the model", { screen: "teach", dataset: chosen?.dataset.id }),
    may("annotator") && link("New checklist", { screen: "checklist" }),
    may("annotator") &&
      chosen &&
      link("Change this list", { screen: "checklist", checklist: chosen.id }),
    chosen && outside("Print this list", `/inspect/checklist/print?checklist=${chosen.id}`),
    may("viewer") && chosen && outside("The record", `/inspections?dataset=${chosen.dataset.id}`),
    may("viewer") && outside("All of Wardlens", "/"),
  ];
}

function chooser(checklists, chosen) {
  const isShared = (name) => checklists.filter((each) => each.name === name).length > 1;
  const options = checklists.map(({ id, name, dataset }) => [
    id,
    isShared(name) ? `${name} (${dataset.name})` : name,
  ]);
  const onchange = (event) => go({ checklist: event.target.value }, { replace: true });
  return field("Checklist", select(options, chosen?.id, { onchange }));
}

/** A list of the checklist's own places, or else a box to type in. */
export function placeControl(places, value) {
  if (!places.length) return element("input", { value, maxLength: 80, autocomplete: "off" });
  const names = [...new Set([...places, value].filter(Boolean))];
  const options = [["", "Choose…"], ...names.map((name) => [name, name])];
  return select(options, value || (places.length === 1 ? places[0] : ""), { required: true });
}

function starters(checklist, query) {
  if (!checklist) return [];
  ask("ready", { checklist: checklist.id }).catch(() => {}); // the search will say what is wrong
  // With several trolleys, the last one is the least likely to be meant.
  const usual = checklist.places.length ? "" : memory.get(`place ${checklist.id}`);
  const place = placeControl(checklist.places, query.place ?? usual);
  const start = async (file, practice = false) => {
    const inspection = newKey();
    outbox.add({
      verb: "start",
      inspection,
      checklist: checklist.id,
      place: place.value,
      practice,
    });
    if (file) await uploads.add(inspection, file);
    go({ inspection });
    memory.set("checklist", checklist.id);
    memory.set(`place ${checklist.id}`, place.value);
  };
  return [
    field("Trolley or room", place),
    box(
      "row",
      button("Practise", () => start(null, true)),
      button("Tick by hand", () => start(null)),
    ),
    cameraButton("Take a photo", start, "primary large"),
  ];
}
