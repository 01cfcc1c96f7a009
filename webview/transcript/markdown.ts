import MarkdownIt from 'markdown-it';

const markdown = new MarkdownIt({ html: false, linkify: false }).disable('image');
markdown.validateLink = (url) => /^https?:\/\//i.test(url);

// A link's text can say anything, so its tooltip gives the address. Cell alignment would need an inline style.
markdown.core.ruler.push('restrict', ({ tokens }) => {
  for (const token of tokens) {
    if (token.type === 'th_open' || token.type === 'td_open') token.attrs = null;
    for (const child of token.children ?? []) if (child.type === 'link_open') child.attrSet('title', child.attrGet('href') ?? '');
  }
});

/** HTML for a model's text: no markup of its own, no images, and links only to http(s). */
export const renderMarkdown = (text: string): string => markdown.render(text);
