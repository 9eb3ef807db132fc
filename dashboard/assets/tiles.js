// A grid of thumbnails. Users' text goes in through textContent only.

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function chip({ text, colour }) {
  const dot = element("i", "dot");
  dot.style.background = colour;
  const node = element("span", "chip");
  node.append(dot, element("span", "", text));
  return node;
}

function tile({ id, src, description, chips, note }, open) {
  const node = element("button", "tile");
  const image = Object.assign(new Image(), { src, alt: description, loading: "lazy" });
  node.append(image, ...chips.map(chip), element("span", "note", note));
  node.onclick = () => open(id);
  return node;
}

export default function ({ data, parentElement, setTriggerValue }) {
  const grid = parentElement.querySelector(".tiles");
  const content = JSON.stringify(data);
  if (grid.content === content) return; // a rerun must not reload images or move the focus
  grid.content = content;
  grid.replaceChildren(...data.map((item) => tile(item, (id) => setTriggerValue("opened", id))));
}
