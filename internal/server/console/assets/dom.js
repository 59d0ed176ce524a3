// Builds and updates elements. A string always becomes a text node: nothing here parses HTML.

/** @typedef {Node|string|false|null|undefined|Child[]} Child */
/** @typedef {Record<string, string|number|boolean|null|undefined|EventListener>} Attributes */

/** @param {Child[]} children @returns {(Node|string)[]} */
const present = (children) => children.flat(Infinity).filter(Boolean);

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children @returns {E} */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...present(children));
  return element;
}

/** @param {string} tag @param {Attributes} [attributes] @param {...Child} children @returns {HTMLElement} */
export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Attributes} [attributes] @param {...Child} children @returns {SVGElement} */
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Gives parent these children, changing only what differs, so that a poll leaves focus, selection and
 * scrolling alone. It does not carry listeners over: build controls once, outside what is patched.
 * @param {Element} parent @param {...Child} children
 */
export function patch(parent, ...children) {
  const focused = document.activeElement;
  mergeChildren(parent, h("div", {}, children));
  if (focused !== document.activeElement && focused?.isConnected) focused.focus({ preventScroll: true }); // it was moved
}

/** @param {Node} node @returns {string} */
const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

/** @param {Element} live @param {Element} wanted */
function mergeChildren(live, wanted) {
  let next = live.firstChild;
  for (const child of [...wanted.childNodes]) {
    let match = next;
    while (match && identity(match) !== identity(child)) match = match.nextSibling;
    if (match) merge(match, child);
    if (match && match === next) next = next.nextSibling;
    else live.insertBefore(match ?? child, next);
  }
  while (next) {
    const spare = next;
    next = next.nextSibling;
    spare.remove();
  }
}

/** @param {Node} live @param {Node} wanted */
function merge(live, wanted) {
  if (live.isEqualNode(wanted)) return;
  if (!(live instanceof Element)) {
    live.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of live.getAttributeNames()) if (!wanted.hasAttribute(name)) live.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (live.getAttribute(name) !== value) live.setAttribute(name, value);
  mergeChildren(live, wanted);
}
