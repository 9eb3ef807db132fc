// Teaching: a kit's items, what inspections have to teach, and training the next model.

import { sleep } from "../../editor/code/api.js";
import { element, fillIfChanged } from "../../editor/code/dom.js";
import { itemScreen } from "./item_screen.js";
import { box, button, counted, field, link, small } from "./parts.js";
import { ask, go, may, notify } from "./visit.js";

const LOOK_EVERY_MS = 2000;

const note = (tone, text) => text && element("p", { className: `note ${tone}` }, text);
const header = (title, back) =>
  element("header", {}, link("‹", back, "back"), element("h1", {}, title));

export function teachScreen(root, query, signal) {
  if (!query.dataset) return chooseKit(root);
  const dataset = Number(query.dataset);
  return query.item
    ? itemScreen(root, dataset, query.item, signal)
    : showKit(root, dataset, signal);
}

/** For a finished inspection in which a person settled something that has not taught yet. */
export function teachingLink({ dataset, practice, photos }) {
  const teaches = ({ identity }) => identity === "item" || identity === "not_an_item";
  const waits = photos.some(
    ({ picture, taught, objects }) => picture && !taught && objects.some(teaches),
  );
  if (!waits || practice || !may("annotator")) return null;
  return box("links", link("Teach from the corrections", { screen: "teach", dataset }));
}

/** Stays empty, and so hidden, unless a newer model waits. */
export function newerModelNote(dataset) {
  const node = element("p", { className: "note" });
  const say = (said) => said && node.append(`${said} `, comparisonLink(dataset));
  ask("teach/newer", { dataset }).then(say, () => {});
  return node;
}

function comparisonLink(dataset, className = "") {
  const href = `/inspections?dataset=${dataset}&view=learning`;
  return element("a", { href, className }, "Compare the two");
}

/** A box for a name, with its button. Enter does the same. */
function nameForm(label, action, onName) {
  const name = element("input", { required: true, maxLength: 80, autocomplete: "off" });
  const submit = element("button", {}, action);
  const onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    try {
      if (name.value.trim()) await onName(name.value.trim());
    } catch (error) {
      notify(error.message);
    }
    submit.disabled = false;
  };
  return element("form", { className: "naming", onsubmit }, field(label, name), submit);
}

async function chooseKit(root) {
  const kits = await ask("teach/kits");
  const start = async (name) =>
    go({ screen: "teach", dataset: await ask("teach/start", { name }) });
  root.append(
    header("Teach", {}),
    note("", "Photograph each item by itself, and a model learns to find it on your table."),
    ...kits.map(({ id, name }) => link(name, { screen: "teach", dataset: id }, "entry")),
    nameForm("A new kit, such as “Airway tray”", "Start", start),
  );
}

async function showKit(root, dataset, signal) {
  let kit = await ask("teach/kit", { dataset });
  const [status, items, bar] = [box("stack"), box("stack"), box("start")];
  const open = (item) => go({ screen: "teach", dataset, item });
  root.append(
    header(kit.name, {}),
    status,
    nameForm("A new item", "Photograph it", open),
    items,
    box("links", link("Another kit", { screen: "teach" })),
    bar,
  );

  function draw() {
    const fill = (node, content, build) =>
      fillIfChanged(node, content, () => build().filter(Boolean));
    fill(status, kit, () => statusOf(kit));
    fill(items, kit.items, () => kit.items.map((item) => itemEntry(dataset, item)));
    fill(bar, { ...kit, training: Boolean(kit.training) }, () => nextSteps(kit, dataset, train));
  }

  async function train() {
    notify(await ask("teach/train", { dataset }));
    kit = await ask("teach/kit", { dataset });
    draw();
  }

  draw();
  while (!signal.aborted) {
    await sleep(LOOK_EVERY_MS);
    if (!kit.training || document.hidden || signal.aborted) continue;
    kit = await ask("teach/kit", { dataset }).catch(() => kit); // the next look may get through
    draw();
  }
}

function statusOf({ model, failure, training, lessons }) {
  if (training) {
    return [
      note("", `Training. ${training.status}`),
      element("progress", { value: training.done, ariaLabel: "Training" }),
      small("It takes some minutes, and goes on if you put the phone away."),
    ];
  }
  return [
    note("", model),
    note("bad", failure && `The last training failed. ${failure}`),
    note("", lessons.join(" ")),
  ];
}

function itemEntry(dataset, { name, photos, needed, ready, known }) {
  const standing = known ? "the model in use knows it" : "ready to be learned";
  const detail = ready || known ? standing : `${needed - photos} more needed`;
  const said = small(`${counted(photos, "photo")} · ${detail}`);
  return link([name, said], { screen: "teach", dataset, item: name }, "entry");
}

function nextSteps(kit, dataset, train) {
  if (kit.training) return [];
  const canTrain = kit.items.filter(({ ready }) => ready).length >= 2;
  if (!canTrain && !kit.inUse) return [small("A model needs two items or more.")];
  const isDue = canTrain && kit.news;
  const lead = (applies) => (applies ? "primary large" : "");
  const inspect = async () => go({ checklist: await ask("teach/checklist", { dataset }) });
  return [
    kit.inUse &&
      button(
        kit.hasChecklist ? "Inspect" : "List these items, and inspect",
        inspect,
        lead(!isDue && !kit.newer),
      ),
    kit.newer && comparisonLink(dataset, `button ${lead(!isDue)}`),
    isDue && button(kit.lessons.length ? "Teach and train" : "Train", train, lead(true)),
  ];
}
