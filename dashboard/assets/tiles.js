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

function tile({ id, src, description, chips, note }, ticked) {
  const button = element("button", "tile");
  const image = src
    ? Object.assign(new Image(), { src, alt: description })
    : element("span", "gone", "Erased");
  button.append(image, ...chips.map(chip), element("span", "note", note));
  const cell = Object.assign(element("div", "cell"), { itemId: id });
  cell.append(button);
  if (ticked) {
    const tick = {
      type: "checkbox",
      checked: ticked.includes(id),
      ariaLabel: `Select ${description}`,
    };
    cell.append(Object.assign(element("input", "tick"), tick));
  }
  return cell;
}

/** One tile at a time is in the Tab order, with its tick, so that Tab can leave a long grid. */
function makeCurrent(grid, current) {
  for (const cell of grid.children) {
    for (const control of cell.children) control.tabIndex = cell === current ? 0 : -1;
  }
}

function followArrow(grid, event) {
  const cells = [...grid.children];
  const across = cells.filter((cell) => cell.offsetTop === cells[0].offsetTop).length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
  const from = event.target.closest(".cell");
  const to = cells[cells.indexOf(from) + step];
  if (!to) return;
  event.preventDefault();
  makeCurrent(grid, to);
  to.children[[...from.children].indexOf(event.target)].focus();
}

export default function ({ data, parentElement, setStateValue, setTriggerValue }) {
  const grid = parentElement.querySelector(".tiles");
  grid.classList.toggle("large", data.large);
  // A rerun must not reload images, move the focus, or overrule ticks that are on their way.
  const content = JSON.stringify([data.tiles, data.epoch]);
  if (grid.content !== content) {
    Object.assign(grid, { content, last: null });
    grid.replaceChildren(...data.tiles.map((item) => tile(item, data.ticked)));
    makeCurrent(grid, grid.firstChild);
  }
  grid.onkeydown = (event) => followArrow(grid, event);

  grid.onclick = ({ target, shiftKey }) => {
    const cell = target.closest(".cell");
    if (!cell) return;
    const cells = [...grid.children];
    const box = cell.querySelector(".tick");
    if (target !== box) {
      if (data.opens && !(box && shiftKey)) return setTriggerValue("opened", cell.itemId);
      if (!box) return;
      box.checked = !box.checked;
    }
    const [from, to] = [
      cells.indexOf(cell),
      cells.indexOf(shiftKey && grid.last ? grid.last : cell),
    ].sort((a, b) => a - b);
    for (const between of cells.slice(from, to + 1))
      between.querySelector(".tick").checked = box.checked;
    grid.last = cell;
    // The whole state each time, because Streamlit drops messages that come in quick succession.
    const ticks = cells.map((each) => [each.itemId, each.querySelector(".tick").checked]);
    setStateValue("ticks", { epoch: data.epoch, ticks });
  };
}
