// Makes each thing that the user does one step of Back.
//
// Streamlit adds a step for every change of the path and of the query, in either order, so it
// writes the next page's query into the last page's history. Here the first change after a click
// or a key adds the step, and later ones complete it.

let acted = false;

function onAct(event) {
  if (!event.repeat && !(event.detail > 1)) acted = true;
}

export default function () {
  if (Object.hasOwn(history, "pushState")) return;
  for (const type of ["mouseup", "touchend", "click", "keydown"])
    window.addEventListener(type, onAct, true);
  history.pushState = (...step) => {
    History.prototype[acted ? "pushState" : "replaceState"].apply(history, step);
    acted = false;
  };
}
