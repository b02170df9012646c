// Brings part of a page up to date without moving what it holds, which keeps the focus, the caret
// and what is folded open. A frame is left to `updateFrame`, since setting its content reloads it.
function update(node, next, updateFrame) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    // Even the same text, written again, would end a selection in it.
    if (node.nodeValue !== next.nodeValue) node.nodeValue = next.nodeValue;
    return;
  }
  const { value, checked } = next;
  const kept = (name) => ["open", "srcdoc"].includes(name);
  for (const name of node.getAttributeNames()) if (!next.hasAttribute(name) && !kept(name)) node.removeAttribute(name);
  for (const { name, value } of next.attributes) if (node.getAttribute(name) !== value && !kept(name)) node.setAttribute(name, value);
  if (node.matches("iframe")) return next.srcdoc && updateFrame?.(node, next.srcdoc);
  if (!node.matches("textarea")) updateChildren(node, next, updateFrame);
  if (node.matches("[type=checkbox], [type=radio]")) node.checked = checked;
  else if (node.matches("select") || (node.matches("input:not([type=file]), textarea") && node !== document.activeElement)) node.value = value;
}

export function updateChildren(parent, next, updateFrame) {
  let place = parent.firstChild;
  const removeUpTo = (end) => {
    while (place !== end) {
      place = place.nextSibling;
      (place?.previousSibling ?? parent.lastChild).remove();
    }
  };
  for (const child of [...next.childNodes]) {
    let twin = place;
    while (child.id && twin && twin.id !== child.id) twin = twin.nextSibling;
    if (twin?.nodeName === child.nodeName && twin.id === child.id) {
      removeUpTo(twin);
      update(twin, child, updateFrame);
      place = twin.nextSibling;
    } else {
      parent.insertBefore(child, place);
    }
  }
  removeUpTo(null);
}
