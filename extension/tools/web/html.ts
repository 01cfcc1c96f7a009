import { convert } from 'html-to-text';

const SKIPPED = ['head', 'title', 'script', 'style', 'template', 'svg', 'img'];
const HEADINGS = ['h1', 'h2', 'h3', 'h4', 'h5', 'h6'];

/** A page's text, with links that can be fetched as they stand. */
export function htmlToText(html: string, page: URL): string {
  const absolute = (href: string): string => (!href.startsWith('#') && URL.canParse(href, page.href) ? new URL(href, page).href : href);
  return convert(html, {
    wordwrap: false,
    limits: { maxDepth: 200 },
    selectors: [
      ...SKIPPED.map((selector) => ({ selector, format: 'skip' })),
      ...HEADINGS.map((selector) => ({ selector, options: { uppercase: false } })),
      { selector: 'a', options: { pathRewrite: absolute, hideLinkHrefIfSameAsText: true } },
      // Aligned columns would be mostly spaces.
      { selector: 'tr', format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      ...['td', 'th'].map((selector) => ({ selector, format: 'inlineSurround', options: { prefix: '', suffix: ' | ' } })),
      ...['dt', 'dd'].map((selector) => ({ selector, format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } })),
    ],
  }).replaceAll('| \n', '|\n');
}
