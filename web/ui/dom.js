// Pages describe what they show with `h`, and `patch` makes the document match it by changing only what differs. So a
// poll leaves focus, selection and scroll positions alone. A string only ever becomes a text node or an attribute.

/**
 * Attributes, but for these:
 * - `key` tells siblings apart when they come and go;
 * - `on…`, `value` and `spec` are set as properties, and `style` is an object, as the page's policy forbids the text;
 * - `data-hold` keeps all the content as it is while some is selected;
 * - `data-follow` keeps an element that is scrolled to its end there.
 * @typedef {Record<string, unknown>} Props
 */
/** @typedef {{tag: string, props: Props, children: Content[]}} Markup */
/** @typedef {Markup | string | null | undefined | false} Leaf */
/** @typedef {Leaf | ContentList} Content */

const SVG = "http://www.w3.org/2000/svg";

/** @type {WeakMap<Node, string>} */
const keys = new WeakMap();
/** @type {WeakMap<Element, Props>} */
const applied = new WeakMap();

/**
 * @param {string} selector A tag and its classes: "p.note.wide".
 * @param {Props} [props]
 * @param {Content[]} children
 * @returns {Markup}
 */
export function h(selector, props = {}, ...children) {
  const [tag = "", ...classes] = selector.split(".");
  return { tag, props: { ...props, class: [...classes, props.class].filter(Boolean).join(" ") || null }, children };
}

/**
 * @param {Element} parent
 * @param {Content} content
 */
export function patch(parent, content) {
  const wanted = new Map(keyed(content, ""));
  /** @type {Map<string, ChildNode>} */
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const key = keys.get(node);
    if (key !== undefined && wanted.has(key)) kept.set(key, node);
    else node.remove();
  }
  let next = parent.firstChild;
  for (const [key, item] of wanted) {
    const node = kept.get(key) ?? create(parent, item);
    keys.set(node, key);
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
    if (typeof item !== "string") update(/** @type {HTMLElement} */ (node), item);
    else if (node.nodeValue !== item && !isSelected(node)) node.nodeValue = item;
  }
}

/**
 * What the user has typed or chosen.
 * @param {Event} event
 */
export function valueOf(event) {
  return /** @type {HTMLInputElement} */ (event.target).value;
}

/** @param {Node} node */
export function isSelected(node) {
  const selection = getSelection();
  return selection !== null && !selection.isCollapsed && selection.containsNode(node, true);
}

/**
 * An absent child keeps its place, so that those after it keep their keys.
 * @param {Content} content
 * @param {string} place
 * @returns {[string, Markup | string][]}
 */
function keyed(content, place) {
  if (Array.isArray(content)) return content.flatMap((child, index) => keyed(child, `${place}.${index}`));
  if (!content) return [];
  if (typeof content === "string") return [[place, content]];
  return [[content.props.key === undefined ? content.tag + place : `${content.tag}#${content.props.key}`, content]];
}

/**
 * @param {Element} parent
 * @param {Markup | string} item
 */
function create(parent, item) {
  if (typeof item === "string") return document.createTextNode(item);
  const isSvg = item.tag === "svg" || (parent.namespaceURI === SVG && parent.localName !== "foreignObject");
  return isSvg ? document.createElementNS(SVG, item.tag) : document.createElement(item.tag);
}

/**
 * @param {HTMLElement} element
 * @param {Markup} markup
 */
function update(element, { tag, props, children }) {
  const follows = props["data-follow"] && element.scrollHeight - element.scrollTop - element.clientHeight < 8;
  const isHeld = props["data-hold"] && element.hasChildNodes() && isSelected(element);
  // A custom element draws its own content. A <select> needs its options before its value.
  if (!tag.includes("-") && !isHeld) patch(element, children);
  const before = applied.get(element) ?? {};
  for (const name of Object.keys({ ...before, ...props })) {
    if (props[name] !== before[name]) setProp(element, name, props[name]);
  }
  applied.set(element, props);
  if (follows) element.scrollTop = element.scrollHeight;
}

/**
 * @param {HTMLElement} element
 * @param {string} name
 * @param {unknown} value
 */
function setProp(element, name, value) {
  if (name === "key") return;
  if (name.startsWith("on") || name === "value" || name === "spec") Reflect.set(element, name, value ?? null);
  else if (name === "style") Object.assign(element.style, value);
  else if (value === null || value === undefined || value === false) element.removeAttribute(name);
  else element.setAttribute(name, String(value));
}
