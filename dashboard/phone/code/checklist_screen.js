// Writing a checklist: item by item, pasted, or from a sheet.

import { element } from "../../editor/code/dom.js";
import { box, button, chooseFile, field, link, select, sheet, small } from "./parts.js";
import { ask, go, memory, queryOf } from "./visit.js";

const NEW_DATASET = "Ward equipment";
const SHEETS = ".csv,.tsv,.txt,.xlsx,.xls,.ods";
const EXAMPLE = "Laryngoscope, critical\n2 x Syringe 10 ml\nTape";

export async function checklistScreen(root, query) {
  const { checklist, datasets } = await ask("checklist/open", { checklist: query.checklist });
  const own = datasets.find(({ id }) => id === (checklist?.dataset_id ?? Number(query.dataset)));
  const dataset = element("input", {
    value: (own ?? datasets[0])?.name ?? NEW_DATASET,
    required: true,
  });
  const classes = () => datasets.find(({ name }) => name === dataset.value)?.classes ?? [];
  const items = new Items(classes, (data) =>
    ask(`checklist/read?${queryOf({ dataset: dataset.value })}`, data),
  );
  items.add(checklist?.items ?? []);
  dataset.onchange = () => items.refresh();
  const name = element("input", { value: checklist?.name ?? "", required: true, maxLength: 80 });
  const places = element("textarea", { value: checklist?.places.join("\n") ?? "", rows: 2 });
  const days = numberBox(checklist?.every_days ?? "", 366, {});
  const problem = element("p", { className: "note bad", role: "alert" });
  const save = async () => {
    if (!form.reportValidity()) return;
    try {
      await items.takePasted();
      const id = await ask("checklist/save", {
        dataset: dataset.value,
        name: name.value,
        items: items.values,
        places: places.value.split("\n"),
        every_days: Number(days.value),
        seen: checklist,
      });
      memory.set("checklist", id);
      go({ checklist: id }, { replace: true });
    } catch (error) {
      problem.textContent = error.message;
      problem.scrollIntoView({ block: "center" });
    }
  };
  const form = element(
    "form",
    { className: "stack", onsubmit: (event) => event.preventDefault() },
    field("Name", name),
    !checklist && datasets.length > 0 && datasetField(datasets, dataset),
    ...items.parts,
    field("Trolleys or rooms, one a line", places),
    field("Due every … days, if it is", days),
    checklist && box("links", deleteButton(checklist)),
    problem,
  );
  const title = element("h1", {}, checklist ? "Change the checklist" : "New checklist");
  root.append(
    element("header", {}, link("‹", { checklist: checklist?.id }, "back"), title),
    form,
    box("bar row", button("Save the checklist", save, "primary")),
  );
}

function numberBox(value, max, properties) {
  return element("input", { type: "number", min: 1, max, value, ...properties });
}

/** Chooses among the datasets, and shows `name` for typing only for a new one. */
function datasetField(datasets, name) {
  const typed = Object.assign(field("The new dataset's name", name), { hidden: true });
  const options = [...datasets.map((each) => [each.name, each.name]), ["", "A new dataset…"]];
  const onchange = ({ target }) => {
    [name.value, typed.hidden] = [target.value, Boolean(target.value)];
    name.onchange();
  };
  const chooser = select(options, name.value, { onchange });
  return box("stack", field("Dataset, whose model ticks it", chooser), typed);
}

function deleteButton(seen) {
  const remove = async () => {
    await ask("checklist/delete", { seen });
    go({}, { replace: true });
  };
  const advice = small("Its past inspections stay in the record.");
  const confirm = () => sheet("Delete this checklist?", [advice], "Delete", remove);
  return button("Delete the checklist", confirm, "plain");
}

class Items {
  #rows = box("stack");
  #known = element("datalist", { id: "classes" });
  #pasted = element("textarea", { rows: 4, placeholder: EXAMPLE });
  #classes;
  #read;

  constructor(classes, read) {
    [this.#classes, this.#read] = [classes, read];
  }

  get parts() {
    const upload = () => chooseFile(SHEETS, async (file) => this.add(await this.#read(file)));
    const another = () => {
      this.add([{ name: "", quantity: 1, critical: false }]);
      this.#rows.lastChild.querySelector("input").focus();
    };
    return [
      element("h2", {}, "Items"),
      this.#rows,
      this.#known,
      field("Type or paste items, one a line", this.#pasted),
      box(
        "row chips",
        button("Add these", () => this.takePasted()),
        button("Add one item", another),
        button("Upload a sheet", upload),
      ),
    ];
  }

  get values() {
    return [...this.#rows.children].map((row) => row.read()).filter(({ name }) => name.trim());
  }

  async takePasted() {
    if (!this.#pasted.value.trim()) return;
    this.add(await this.#read(new Blob([this.#pasted.value])));
    this.#pasted.value = "";
  }

  /** An item that is listed already takes the new quantity. */
  add(items) {
    for (const item of items) {
      const isSame = (row) =>
        item.name && row.read().name.toLowerCase() === item.name.toLowerCase();
      const old = [...this.#rows.children].find(isSame);
      if (old) old.replaceWith(this.#row(item));
      else this.#rows.append(this.#row(item));
    }
    this.refresh();
  }

  refresh() {
    const classes = this.#classes();
    this.#known.replaceChildren(...classes.map((value) => element("option", { value })));
    const taught = new Set(classes.map((name) => name.toLowerCase()));
    for (const row of this.#rows.children) {
      const name = row.read().name.trim().toLowerCase();
      row.querySelector(".small").hidden = !name || taught.has(name);
    }
  }

  #row(item) {
    const onchange = () => this.refresh();
    const name = element("input", {
      value: item.name,
      ariaLabel: "Item",
      maxLength: 120,
      onchange,
    });
    name.setAttribute("list", this.#known.id);
    const quantity = numberBox(item.quantity, 99, { ariaLabel: "Quantity", required: true });
    const critical = element("input", { type: "checkbox", checked: item.critical });
    const row = box(
      "card item",
      name,
      quantity,
      element("label", {}, critical, " Critical"),
      button("Remove", () => row.remove(), "plain"),
      small("Not taught yet, so it is ticked by hand."),
    );
    row.read = () => ({
      name: name.value,
      quantity: Number(quantity.value),
      critical: critical.checked,
      class_id: name.value === item.name ? (item.class_id ?? null) : null,
    });
    return row;
  }
}
