// Attributes that belong to the reader, and not to the server.
const KEPT = new Set(["open", "aria-busy", "style"]);

/**
 * Makes an element like another while keeping its nodes, and with them the
 * focus, the selection, typed text and whatever has been opened.
 * @param {Element} old
 * @param {Element} next
 */
export function patch(old, next) {
  for (const name of old.getAttributeNames()) {
    if (!KEPT.has(name) && !next.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (!KEPT.has(name) && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const wanted = new Set([...next.children].map((child) => child.id));
  for (const child of [...old.children]) {
    if (child.id && !wanted.has(child.id)) child.remove();
  }
  let place = old.firstChild;
  for (const node of [...next.childNodes]) {
    const twin = findTwin(node, place);
    if (!twin) {
      old.insertBefore(node, place);
      continue;
    }
    // What stands before a twin goes, rather than the twin being moved: a move drops the focus.
    place = removeUpTo(place, twin);
    if (twin instanceof Element && node instanceof Element) patch(twin, node);
    else if (twin.nodeValue !== node.nodeValue) twin.nodeValue = node.nodeValue;
  }
  removeUpTo(place, null);
}

/** @param {Node} node */
const idOf = (node) => (node instanceof Element ? node.id : "");

/**
 * The old node that stands for a new one: a later one with its id, or else the next if it is of the same kind.
 * @param {Node} node
 * @param {ChildNode | null} from
 */
function findTwin(node, from) {
  const id = idOf(node);
  while (from && (id ? idOf(from) !== id : node instanceof Element && from instanceof Text)) from = from.nextSibling;
  return from && from.nodeName === node.nodeName && idOf(from) === id ? from : null;
}

/**
 * @param {ChildNode | null} from
 * @param {ChildNode | null} stop
 * @returns {ChildNode | null} what follows stop
 */
function removeUpTo(from, stop) {
  while (from && from !== stop) {
    const gone = from;
    from = from.nextSibling;
    gone.remove();
  }
  return stop?.nextSibling ?? null;
}
