// The left side: which queue, how far along it, and the images around this one.

import { element } from "./dom.js";
import { inWords, unread } from "./findings.js";
import { needsWork } from "./store.js";

const [BEHIND, AHEAD] = [1, 7];

export class QueuePanel {
  #cards = new Map(); // kept, so that a thumbnail is fetched once
  #shown = null; // the queue's name

  constructor(root, editor) {
    Object.assign(this, { root, editor });
    root.querySelector("#queue-name").onchange = ({ target: { value } }) =>
      editor.inTurn(() => editor.openQueue(value));
  }

  render() {
    const { queue, position, store, queueName } = this.editor;
    if (!queue) return;
    const chooser = this.root.querySelector("#queue-name");
    if (this.#shown !== queueName) chooser.value = this.#shown = queueName;
    const total = queue.length.toLocaleString("en");
    this.root.querySelector("#place").textContent =
      position < queue.length ? `${(position + 1).toLocaleString("en")} of ${total}` : "The end";
    const images = queue
      .slice(Math.max(position - BEHIND, 0), position + AHEAD)
      .map((id) => store.images.get(id))
      .filter(Boolean);
    this.#cards = new Map(
      images.map((image) => [image.id, this.#cards.get(image.id) ?? this.#card(image)]),
    );
    for (const image of images) {
      const card = this.#cards.get(image.id);
      card.ariaCurrent = image === this.editor.image;
      const src = `/pictures/${image.picture}/thumbnail`;
      if (card.firstChild.getAttribute("src") !== src) card.firstChild.src = src;
      card.lastChild.textContent = summary(image, store);
    }
    const list = this.root.querySelector("#queue");
    const cards = [...this.#cards.values()];
    if (
      cards.length !== list.children.length ||
      cards.some((card, at) => card !== list.children[at])
    )
      list.replaceChildren(...cards);
  }

  #card(image) {
    const onclick = () => this.editor.inTurn(() => this.editor.visit(image.id));
    const thumbnail = element("img", { alt: image.name });
    return element("button", { className: "card", onclick }, thumbnail, element("span"));
  }
}

function summary(image, store) {
  const { objects } = image;
  if (objects.some(({ doubtful }) => doubtful)) return "! Check the mask";
  if (image.search === "failed" && !objects.some(({ mask }) => mask)) return "! Needs a box";
  if (objects.some(({ status }) => status === "unsure")) return "? Unsure";
  const waiting = objects.filter((object) => needsWork(object, image)).length;
  if (objects.length !== 1)
    return !objects.length
      ? "To do"
      : waiting
        ? `${waiting} of ${objects.length} to do`
        : `✓ ${objects.length} objects`;
  if (objects[0].status === "excluded") return "Excluded";
  const shows = inWords(objects[0], store.classes);
  if (shows) return `${unread(objects[0], store.classes).length ? "" : "✓ "}${shows}`;
  const name = store.classOf(objects[0].label)?.name;
  return name ? `${waiting ? "" : "✓ "}${name}` : "To do";
}
