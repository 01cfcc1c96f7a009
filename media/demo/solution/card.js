import { duration } from './duration.js';
import { slug } from './slug.js';
import { wrap } from './wrap.js';

/** A recipe as plain text: its title and time, its method, and its address. */
export function card({ title, minutes, method }) {
  return [`${title} (${duration(minutes)})`, ...wrap(method, 30), `/recipes/${slug(title)}`].join('\n');
}
