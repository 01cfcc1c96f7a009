const isLike = (shown: Node, wanted: Node): boolean => shown.cloneNode().isEqualNode(wanted.cloneNode());

function patchChildren(parent: Node, wanted: Node): void {
  const shown = [...parent.childNodes];
  const next = [...wanted.childNodes];
  for (const extra of shown.slice(next.length)) extra.remove();
  for (const [index, node] of next.entries()) {
    const old = shown[index];
    if (!old) parent.appendChild(node);
    else if (old.isEqualNode(node)) continue;
    else if (old instanceof Text && node instanceof Text && node.data.startsWith(old.data)) old.appendData(node.data.slice(old.length));
    else if (isLike(old, node)) patchChildren(old, node);
    else old.replaceWith(node);
  }
}

/** Makes `element` hold `html`, which must be safe. Nodes that stay the same keep their layout, their focus and the reader's selection. */
export function patch(element: Element, html: string): void {
  const template = document.createElement('template');
  template.innerHTML = html;
  patchChildren(element, template.content);
}
