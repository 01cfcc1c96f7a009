import MarkdownIt from 'markdown-it';
import { fileNamedBy, looksLikeFile } from './file-names';

const isWeb = (url: string) => /^https?:\/\//i.test(url);

const markdown = new MarkdownIt({ html: false, linkify: false }).disable('image');
markdown.validateLink = (url) => isWeb(url) || !!fileNamedBy(url);

// A link's text can say anything, so its tooltip gives the address. Cell alignment would need an inline style.
markdown.core.ruler.push('restrict', ({ tokens }) => {
  for (const token of tokens) {
    if (token.type === 'th_open' || token.type === 'td_open') token.attrs = null;
    if (token.type === 'table_open') token.attrSet('tabindex', '0');
    let linked: string | undefined;
    for (const child of token.children ?? []) {
      if (child.type === 'link_open') {
        const href = String(child.attrGet('href'));
        const address = markdown.normalizeLinkText(href);
        if (isWeb(href) || !href) child.attrSet('title', href);
        else Object.assign(child, { tag: 'button', attrs: [['class', 'link'], ['data-file', address], ['title', address]] });
        linked = child.tag;
      } else if (child.type === 'link_close') [child.tag, linked] = [linked ?? 'a', undefined];
      else if (child.type === 'code_inline' && !linked && looksLikeFile(child.content)) child.type = 'file';
    }
  }
});

markdown.renderer.rules.file = (tokens, index) => {
  const name = markdown.utils.escapeHtml(tokens[index]?.content ?? '');
  return `<button class="link" data-file="${name}"><code>${name}</code></button>`;
};

const COPY = '<button class="copy codicon codicon-copy" data-copy aria-label="Copy" title="Copy"></button>';

/** HTML for a model's text: no markup of its own, no images, links only to http(s), and a button for each file that it names. */
export const renderMarkdown = (text: string): string =>
  markdown.render(text).replaceAll('<pre>', `<div class="code">${COPY}<pre tabindex="0">`).replaceAll('</pre>', '</pre></div>');

/**
 * How much of a text that is still growing is whole blocks, which nothing that follows can change.
 * The last block may yet turn out to continue the one before it, as `1` does when it becomes `1. item`.
 */
function settledLength(text: string): number {
  const line = markdown.parse(text, {}).filter(({ level, nesting }) => level === 0 && nesting >= 0).at(-2)?.map?.[0] ?? 0;
  return text.split(/(?<=\n|\r(?!\n))/, line).join('').length;
}

/** Cuts a growing text into pieces that render alone. Only the last, of about `size` characters or two blocks, is read again. */
export function cutter(size = 600): (text: string) => string[] {
  let pieces: string[] = [];
  let settled = '';
  let tried = 0;
  return (text) => {
    if (!text.startsWith(settled)) [pieces, settled, tried] = [[], '', 0];
    if (text.length - tried >= size) {
      const piece = text.slice(settled.length, settled.length + settledLength(text.slice(settled.length)));
      if (piece) pieces.push(piece);
      settled += piece;
      tried = text.length;
    }
    return [...pieces, text.slice(settled.length)];
  };
}
