// Building elements. Users' text goes in as text nodes only.

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

export function dot(colour) {
  const node = element("i", { className: "dot" });
  node.style.background = colour;
  return node;
}

/** Rebuilds a list only when `content` differs, so that a click is not lost to a redraw. */
export function fillIfChanged(parent, content, build) {
  const signature = JSON.stringify(content);
  if (parent.signature === signature) return false;
  parent.signature = signature;
  parent.replaceChildren(...build());
  return true;
}
