import { unescape } from 'node:querystring';

/** A shorter password would be found by chance in variables that commands need. */
const SHORTEST = 8;

/** What no command may find in its environment: a Redis address that has a password, and the password however it is spelled. */
export function secretsOf(url: string): string[] {
  const password = url && new URL(url).password;
  return password ? [url, `:${password}@`, ...[password, unescape(password)].filter(({ length }) => length >= SHORTEST)] : [];
}
