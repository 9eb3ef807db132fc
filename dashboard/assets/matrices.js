// Confusion matrices side by side, and the pairs that they confuse. See widgets/matrices.py.
// Users' text goes in through textContent and title only.

const FIRST_PAIRS = 8;
const FAINTEST = 0.18; // so that one mistake among hundreds still shows

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function heading(scope, className, ...children) {
  return Object.assign(element("th", className, ...children), { scope });
}

function cell(data, panel, label, answer) {
  const key = `${label}-${answer}`;
  if (!panel.cells[key]) return element("td", "");
  const [count, total, differs] = panel.cells[key];
  const button = element("button", differs ? "differs" : "", count.toLocaleString("en"));
  const strength = count && FAINTEST + ((1 - FAINTEST) * count) / total;
  // The diagonal is pale, so that the mistakes and the marks stand out.
  const colour =
    label === answer ? `var(--right) ${35 * strength}%` : `var(--wrong) ${70 * strength}%`;
  button.style.background = `color-mix(in srgb, ${colour}, var(--panel))`;
  const what = `${count} of ${total} ${data.classes[label]} called ${data.classes[answer]}`;
  button.title = `${panel.title}: ${what}${differs ? ", unlike the others" : ""}`;
  button.ariaLabel = button.title;
  Object.assign(button.dataset, { panel: panel.name, cell: key });
  return element("td", "", button);
}

function matrix(data, panel) {
  const numbers = data.drawn.map((answer, place) =>
    heading("col", "", data.few ? element("span", "answer", data.classes[answer]) : place + 1),
  );
  const rows = data.drawn.map((label, place) => {
    const name = Object.assign(element("span", "name", data.classes[label]), {
      title: data.classes[label],
    });
    const cells = data.drawn.map((answer) => cell(data, panel, label, answer));
    return element(
      "tr",
      "",
      heading("row", "", element("div", "", name, data.few ? "" : place + 1)),
      ...cells,
    );
  });
  const caption = element("caption", "", element("b", "", panel.title), ` ${panel.note}`);
  const top = element("tr", "", element("th", ""), ...numbers);
  return element("table", "matrix", caption, top, ...rows);
}

function matrices(data, open) {
  const which = data.many ? `: the ${data.drawn.length} most confused of ${data.many} classes` : "";
  const grid = element("div", "matrices", ...data.panels.map((panel) => matrix(data, panel)));
  grid.style.setProperty("--classes", data.drawn.length);
  const summary = element("summary", "", `The matrices${which}`);
  return Object.assign(element("details", "all", summary, grid), { open });
}

function pairs(data, expanded) {
  if (!data.pairs.length) return element("p", "pairs", "No class is taken for another.");
  const shown = expanded ? data.pairs : data.pairs.slice(0, FIRST_PAIRS);
  const titles = data.panels.map(({ title }) => heading("col", "", title));
  const rows = shown.map(([label, answer]) => {
    const words = [data.classes[label], element("span", "muted", " called "), data.classes[answer]];
    const cells = data.panels.map((panel) => cell(data, panel, label, answer));
    return element("tr", "", heading("row", "", ...words), ...cells);
  });
  const part =
    shown.length < data.allPairs
      ? `: the ${shown.length} commonest of ${data.allPairs.toLocaleString("en")}`
      : "";
  const table = element(
    "table",
    "",
    element("tr", "", heading("col", "", `Confused pairs${part}`), ...titles),
    ...rows,
  );
  const more =
    shown.length < data.pairs.length ? [element("button", "more", "Show more pairs")] : [];
  return element("div", "pairs", table, ...more);
}

export default function ({ data, parentElement, setTriggerValue }) {
  const board = parentElement.querySelector(".board");
  const { chosen, ...content } = data;
  const isNarrow = matchMedia("(max-width: 640px)").matches;

  function draw() {
    const pairsLead = data.many || (isNarrow && !data.few);
    const open = board.querySelector("details")?.open ?? !(isNarrow && pairsLead);
    const parts = [matrices(data, open), pairs(data, board.expanded)];
    board.classList.toggle("pairs-lead", Boolean(pairsLead));
    board.classList.toggle("few", data.few);
    board.classList.toggle("above-chart", data.aboveChart);
    board.replaceChildren(...(pairsLead ? parts.reverse() : parts));
  }

  function markChosen() {
    for (const button of board.querySelectorAll("[data-cell]")) {
      const { panel, cell } = button.dataset;
      button.ariaPressed = panel === chosen?.panel && cell === chosen?.cell;
    }
  }

  // A rerun must not move the focus.
  if (board.content !== JSON.stringify(content)) {
    board.content = JSON.stringify(content);
    draw();
  }
  markChosen();

  board.onclick = ({ target }) => {
    if (target.matches(".more")) {
      board.expanded = true;
      draw();
      markChosen();
    } else if (target.dataset.cell) {
      setTriggerValue("clicked", { ...target.dataset });
      // Where the images are below and not beside, go to them.
      const images = document.querySelector(".st-key-beside");
      if (images?.getBoundingClientRect().left < board.getBoundingClientRect().right)
        images.scrollIntoView({ behavior: "smooth", block: "center" });
    }
  };
}
