// Builds and updates elements. Text only ever becomes text nodes, so no name can turn into markup.

export const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

// A child that is false, null or empty is left out, which lets a caller write `condition && child`.
export const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// It is a drawing because the content security policy allows no style attribute.
export const bar = (part, tone) => svg("svg", { class: `bar ${tone}`, "aria-hidden": "true" },
  svg("rect", { width: `${(Math.min(1, part) * 100).toFixed(1)}%`, height: "100%" }));

// The rows of a description list, from pairs of a term and a value. A pair with no value is left out.
export const facts = (pairs) => pairs.filter(([, value]) => value)
  .map(([term, value]) => html("div", {}, html("dt", {}, term), html("dd", {}, value)));

// A `disabled` button would drop the keyboard's focus, so buttons are only marked.
export const enable = (button, enabled) => button.setAttribute("aria-disabled", !enabled);
export const isEnabled = (button) => button.getAttribute("aria-disabled") !== "true";

function patchChildren(holder, wanted) {
  const present = [...holder.childNodes];
  wanted.forEach((node, place) => {
    const old = present[place];
    if (!old) holder.append(node);
    else if (old.isEqualNode(node)) return;
    else if (old instanceof Element && old.cloneNode().isEqualNode(node.cloneNode())) {
      patchChildren(old, [...node.childNodes]);
    } else old.replaceWith(node);
  });
  for (const old of present.slice(wanted.length)) old.remove();
}

// Gives an element, or the one with that id, these children. It touches only what has changed, so that
// a selection, the focus and a screen reader keep their place.
export function show(target, ...children) {
  const holder = typeof target === "string" ? byId(target) : target;
  const focused = document.activeElement;
  patchChildren(holder, [...filled(holder.cloneNode(), {}, children).childNodes]);
  if (!focused.isConnected && byId(focused.id)) byId(focused.id).focus({ preventScroll: true });
}
