// Shows the screen that the address names, and whatever has not reached the server.

import { element } from "../../editor/code/dom.js";
import { countPressesOnce } from "../../editor/code/presses.js";
import { checklistScreen } from "./checklist_screen.js";
import { inspectionScreen } from "./inspection_screen.js";
import { box, button, counted, link } from "./parts.js";
import { startScreen } from "./start_screen.js";
import { teachScreen } from "./teach_screen.js";
import { uploads } from "./uploads.js";
import { announce, notify, outbox } from "./visit.js";

// Each fills an element from the address's query. Its signal is aborted when another one shows.
const SCREENS = {
  start: startScreen,
  inspection: inspectionScreen,
  checklist: checklistScreen,
  teach: teachScreen,
};

let showing = new AbortController();

async function show() {
  showing.abort();
  showing = new AbortController();
  const query = Object.fromEntries(new URLSearchParams(location.search));
  const name = query.inspection ? "inspection" : query.screen;
  const root = box("screen");
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  document.querySelector("main").replaceChildren(root);
  scrollTo(0, 0);
  try {
    await SCREENS[Object.hasOwn(SCREENS, name) ? name : "start"](root, query, showing.signal);
  } catch (error) {
    root.replaceChildren(
      element("p", { className: "note bad", role: "alert" }, error.message),
      box(
        "row",
        link("Inspections", {}, "button"),
        button("Try again", () => location.reload(), "primary"),
      ),
    );
  }
}

function tellOfUnsent() {
  const problem = outbox.problem ?? uploads.problem;
  const kept = [
    outbox.size && counted(outbox.size, "answer"),
    uploads.waiting.length && counted(uploads.waiting.length, "photo"),
  ].filter(Boolean);
  announce("unsent", problem && `${problem} Kept on this phone: ${kept.join(" and ")}.`);
  for (const { refusal } of outbox.receipts.splice(0)) notify(refusal);
  for (const refusal of uploads.refusals.splice(0)) {
    announce("photo", `The photo was not kept. ${refusal}`);
  }
}

countPressesOnce(document, () => {});
outbox.addEventListener("change", tellOfUnsent);
uploads.addEventListener("change", tellOfUnsent);
addEventListener("popstate", show);
outbox.flush();
await uploads.resume();
show();
