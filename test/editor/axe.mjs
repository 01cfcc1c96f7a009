import axe from 'axe-core';

/** The serious and critical violations that axe finds in one of the panel's frames, a line each. */
export async function violationsIn(frame) {
  const body = frame.locator('body');
  if (!(await body.evaluate(() => 'axe' in globalThis))) await (await (await body.elementHandle()).ownerFrame()).evaluate(axe.source);
  return body.evaluate(async (element) => {
    // The page is transparent, and axe cannot see the editor behind it.
    element.style.backgroundColor = element.clientWidth < 600 ? 'var(--vscode-sideBar-background)' : 'var(--vscode-editor-background)';
    const { violations } = await globalThis.axe.run(element.ownerDocument, { resultTypes: ['violations'], preload: false });
    return violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 160)} ${failureSummary}`));
  });
}
