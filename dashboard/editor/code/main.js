// Puts the editor's parts together, and names what its buttons and keys can do.

import { Blackout } from "./blackout.js";
import { ClassPanel } from "./class_panel.js";
import { Crosshair } from "./crosshair.js";
import { Editor } from "./editor.js";
import { listenToKeys } from "./keys.js";
import { Labelling } from "./labelling.js";
import { ObjectPanel } from "./object_panel.js";
import { Outbox } from "./outbox.js";
import { countPressesOnce } from "./presses.js";
import { QueuePanel } from "./queue_panel.js";
import { Shapes } from "./shapes.js";
import { Stage } from "./stage.js";
import { StatusBar } from "./status_bar.js";
import { Tools } from "./tools.js";
import { Typing } from "./typing.js";

const [SMALLEST_BRUSH, LARGEST_BRUSH] = [2, 160];

let outbox; // one for the tab, so that it goes on sending when the user leaves the page

export function mount(root, data) {
  const frame = root.querySelector("#editor");
  if (frame.dataset.mounted) return; // Streamlit calls again on a rerun
  frame.dataset.mounted = true;
  frame.classList.toggle("films", data.films);
  for (const part of root.querySelectorAll(data.hasFindings ? ".one-class" : ".findings"))
    part.remove();
  const notForThisRole = data.mayBlackOut ? ".no-blackout" : "[data-tool=blackout], .blacks-out";
  for (const part of root.querySelectorAll(notForThisRole)) part.remove();
  outbox ??= new Outbox(data.outbox);

  const status = new StatusBar(root);
  const editor = new Editor(data, outbox, (text) => status.tell(text));
  const [shapes, labelling] = [new Shapes(editor), new Labelling(editor)];
  const blackout = new Blackout(root, editor);
  const tools = new Tools(root.querySelector("#stage"), editor, shapes, blackout, () =>
    stage.draw(),
  );
  const crosshair = new Crosshair(root.querySelector("#stage"), editor, tools);
  const stage = new Stage(root.querySelector("#stage"), editor, tools, crosshair);
  const queue = new QueuePanel(root, editor);
  const objects = new ObjectPanel(root, editor, shapes, labelling);
  const classes = new ClassPanel(root, editor, (label) => commands.label(label));
  const commands = commandsOf({
    root,
    editor,
    shapes,
    labelling,
    tools,
    objects,
    classes,
    blackout,
  });

  const closing = new AbortController();
  const { signal } = closing;
  editor.addEventListener("change", () => {
    stage.draw();
    for (const panel of [queue, objects, classes]) panel.render();
    status.render(editor);
  });
  outbox.addEventListener("change", () => frame.isConnected && status.render(editor), { signal });
  const typing = new Typing(editor, classes, commands);
  countPressesOnce(root, editor.tell, signal);
  listenToKeys(root, { editor, tools, crosshair, typing, commands }, signal);
  listenToControls(root, editor, commands);
  editor.run(() => frame.isConnected).then(() => closing.abort());
}

function commandsOf({ root, editor, shapes, labelling, tools, objects, classes, blackout }) {
  // A key that waited for its turn must not act behind a dialog that an earlier one opened.
  const inTurn = (command) => (argument) =>
    editor.inTurn(() => root.querySelector("dialog[open]") || command(argument));
  // Whatever is half drawn belongs to the object that is being decided about.
  const decide = (command) =>
    inTurn((argument) => {
      tools.finish();
      return command(argument);
    });
  const atOnce = (command) => (argument) => {
    command(argument);
    editor.changed();
  };
  const resize = (factor) =>
    atOnce(() => {
      const { settings } = editor;
      const size = (factor > 1 ? Math.ceil : Math.floor)(settings.size * factor);
      settings.size = Math.min(Math.max(size, SMALLEST_BRUSH), LARGEST_BRUSH);
    });
  return {
    label: decide((label) => labelling.label(label)),
    number: decide(
      async ({ number, onLabelled }) => (await labelling.labelByNumber(number)) && onLabelled(),
    ),
    accept: inTurn(() => tools.closePolygon() || labelling.accept()),
    acceptAll: decide(() => labelling.acceptAll()),
    exclude: decide(() => labelling.toggleExcluded()),
    notAnItem: decide(() => labelling.notAnItem()),
    unsure: decide(() => objects.askForNote()),
    next: inTurn(() => editor.step(1)),
    previous: inTurn(() => editor.step(-1)),
    again: inTurn(() => editor.openQueue(editor.queueName)),
    all: inTurn(() => editor.openQueue("all")),
    nextObject: inTurn(() => editor.selectNext(1)),
    previousObject: inTurn(() => editor.selectNext(-1)),
    newObject: inTurn(() => editor.select(null)),
    escape: inTurn(
      () =>
        tools.cancel() || editor.select(editor.image?.layout === "table" ? null : editor.selected),
    ),
    remove: inTurn(() => tools.dropLastCorner() || shapes.remove()),
    undo: inTurn(() => tools.dropLastCorner() || editor.reverse("undo")),
    redo: inTurn(() => editor.reverse("redo")),
    history: inTurn(() => objects.showHistory()),
    textFree: inTurn(() => editor.image?.burned_in && editor.markFreeOfText()),
    blackOutText: () => root.querySelector(".blacks-out") && blackout.found(),
    blackOutOnDevice: inTurn(() => blackout.onDevice()),
    tool: atOnce((tool) => editor.useTool(tool)),
    smaller: resize(0.8),
    larger: resize(1.25),
    zoomIn: atOnce(() => editor.viewport.zoom(1.5)),
    zoomOut: atOnce(() => editor.viewport.zoom(1 / 1.5)),
    fit: atOnce(() => editor.viewport.fit()),
    resetWindow: atOnce(() =>
      Object.assign(editor.settings, { level: 0.5, window: 1, invert: false }),
    ),
    find: () => classes.find(""),
    help: () => root.querySelector("#help-dialog").showModal(),
  };
}

function listenToControls(root, editor, commands) {
  // The keys belong to the image after a click on a button, wherever the focus was before.
  root.addEventListener("mousedown", (event) => {
    if (!event.target.closest("button")) return;
    event.preventDefault();
    root.querySelector("#stage").focus({ preventScroll: true });
  });
  root.addEventListener("click", ({ target }) => {
    const { command, tool, closes } = target.closest("button")?.dataset ?? {};
    if (command) commands[command]();
    if (tool) commands.tool(tool);
    if (closes !== undefined) target.closest("dialog").close();
  });
  root.addEventListener("input", ({ target }) => {
    if (!target.dataset.setting) return;
    editor.settings[target.dataset.setting] =
      target.type === "checkbox" ? target.checked : Number(target.value);
    editor.changed();
  });
}
