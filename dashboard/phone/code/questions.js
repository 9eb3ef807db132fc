// What an inspection asks in a sheet: to finish, to amend, where it is, and whether to discard.

import { newKey } from "../../editor/code/api.js";
import { element } from "../../editor/code/dom.js";
import { field, sheet, small } from "./parts.js";
import { placeControl } from "./start_screen.js";
import { go, outbox } from "./visit.js";

const noteBox = (required) => element("textarea", { required, maxLength: 500, rows: 3 });

/** A complete one is finished at once. Otherwise what is wrong is said first. */
export async function finish(inspection, { withNote = false } = {}) {
  const searchedBefore = inspection.state.photos.filter(({ searched }) => searched).length;
  await inspection.catchUp();
  const { lines, practice, places, place, photos, seen, finished, doubts } = inspection.state;
  if (finished || photos.filter(({ searched }) => searched).length > searchedBefore) return;
  const faults = lines.filter((line) => !line.in_order);
  const grave = practice ? [] : faults.filter((line) => line.critical);
  const where = !practice && !place && places.length > 0 && placeControl(places, "");
  const [key, note] = [newKey(), noteBox(grave.length > 0)];
  const send = async () => {
    if (where) await inspection.actNow({ verb: "locate", place: where.value });
    await inspection.actNow({ verb: "finish", key, seen, note: note.value });
    scrollTo(0, 0);
  };
  if (!where && !withNote && (practice || !faults.length)) return send();
  const others = faults.filter((line) => !grave.includes(line));
  sheet(
    faults.length ? "It is not complete" : "It is complete",
    [
      ...grave.map((line) => element("p", { className: "note bad" }, `Critical: ${fault(line)}.`)),
      element("ul", {}, ...others.map((line) => element("li", {}, fault(line)))),
      doubts.some(({ object }) => object) &&
        small("An object that you have not answered for counts for nothing."),
      where && field("Trolley or room", where),
      field(grave.length ? "What was done about it?" : "Note, if any", note),
    ],
    "Finish",
    send,
  );
}

function fault({ name, state, found, quantity }) {
  if (state !== "to check" && state !== "missing") return `${name} is ${state}`;
  return found ? `${name}: ${quantity - found} of ${quantity} missing` : `${name} is missing`;
}

export function amend(inspection, onStart) {
  const reason = noteBox(true);
  const advice = small("Each change is shown in the record, with your name and this reason.");
  sheet("Amend this inspection", [advice, field("Why?", reason)], "Amend", () => {
    if (!reason.value.trim()) throw new Error("Give a reason.");
    inspection.reason = reason.value;
    onStart();
  });
}

export function locate(inspection) {
  const place = placeControl(inspection.state.places, inspection.state.place);
  sheet("Where is it?", [field("Trolley or room", place)], "Save", () =>
    inspection.act("locate", { place: place.value }),
  );
}

export function removePhoto(inspection, photo) {
  sheet("Remove this photo?", [small("What was ticked on it goes with it.")], "Remove", () =>
    inspection.act("remove photo", { photo }),
  );
}

export function discard(inspection) {
  sheet("Discard this inspection?", [small("Its photos and ticks go.")], "Discard", async () => {
    await outbox.flush();
    await inspection.actNow({ verb: "discard" });
    go({}, { replace: true });
  });
}
