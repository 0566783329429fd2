// Makes the page look like freshly built elements while keeping its nodes, and with them the focus, the scroll
// positions, what has been typed, and a click that has begun.

// Each element's handlers, by the event's type. Its listeners look them up here, so that a patch can exchange them.
const handlers = new WeakMap();
const keptElements = new WeakSet();
const placeholders = new WeakMap();
// Once a person has used a control, it no longer follows these attributes by itself.
const CONTROL_STATE = ["value", "checked", "selected"];

function dispatch(event) {
  return handlers.get(this)[event.type]?.call(this, event);
}

export function setHandlers(element, byType) {
  handlers.set(element, byType);
  for (const type of Object.keys(byType)) element.addEventListener(type, dispatch);
}

/** Stands for an element that the caller holds on to, such as a canvas. A patch puts it there, and leaves its inside alone. */
export function keep(element) {
  const placeholder = document.createComment("");
  keptElements.add(element);
  placeholders.set(placeholder, element);
  return placeholder;
}

const kindOf = (node) => `${node.nodeName} ${node.dataset?.key ?? node.id ?? ""}`;

export function patchChildren(parent, wanted) {
  const spareByKind = Map.groupBy([...parent.childNodes].filter((node) => !keptElements.has(node)), kindOf);
  const children = wanted.map((node) => {
    if (placeholders.has(node)) return placeholders.get(node);
    const existing = spareByKind.get(kindOf(node))?.shift();
    if (existing) patchNode(existing, node);
    else if (node.hasChildNodes()) fillPlaceholders(node);
    return existing ?? node;
  });
  // Removing comes first, so that no node that stays has to be moved past one that goes. A move would reset its scrolling.
  const staying = new Set(children);
  for (const node of [...parent.childNodes]) if (!staying.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of children) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function fillPlaceholders(parent) {
  for (const node of [...parent.childNodes]) {
    if (placeholders.has(node)) node.replaceWith(placeholders.get(node));
    else fillPlaceholders(node);
  }
}

function patchNode(node, model) {
  if (node === model) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== model.data) node.data = model.data;
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...model.getAttributeNames()])) {
    const value = model.getAttribute(name);
    if (value === node.getAttribute(name) || (value === null && isSetByUse(node, name))) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
    if (CONTROL_STATE.includes(name)) node[name] = name === "value" ? model.value : value !== null;
  }
  setHandlers(node, handlers.get(model) ?? {});
  patchChildren(node, [...model.childNodes]);
}

const isSetByUse = (node, name) => name === "open" || (name === "tabindex" && node === document.activeElement);
