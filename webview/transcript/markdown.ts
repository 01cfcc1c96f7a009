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

/**
 * HTML for a model's text: no markup of its own, no images, links only to http(s), and a button for each file that it names.
 * It comes block by block, so that a reply that is streaming replaces only its last.
 */
export function renderMarkdown(text: string): string[] {
  const tokens = markdown.parse(text, {});
  const starts = tokens.flatMap(({ level, nesting }, index) => (level === 0 && nesting >= 0 ? [index] : []));
  return starts.map((start, index) => markdown.renderer.render(tokens.slice(start, starts[index + 1]), markdown.options, {}).replaceAll('<pre>', '<pre tabindex="0">'));
}
