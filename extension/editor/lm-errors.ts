import { isOverflow } from '../models/errors';
import { ModelError } from '../models/model';
import { errorCode, messageOf } from '../protocol/problem';
import { oneLine } from '../protocol/wording';

/** Copilot ends a reply that reaches the length limit with an error, after streaming it. */
export const isLengthStop = (error: unknown): boolean => messageOf(error).startsWith('Response too long');

/** `vscode.lm` has three error codes. Anything else is known only by the provider's words. */
export function classify(error: unknown, model: string): ModelError {
  const code = errorCode(error);
  const said = oneLine(messageOf(error), 400).replace(/\.$/, '');
  const words = `${error instanceof Error ? error.name : ''} ${said}`;
  const failure = (kind: ModelError['kind'], cause: string, next: string) => new ModelError(kind, `${model} ${cause} (${said}). ${next}`);
  const choose = 'run "Team: Choose Model".';

  if (code === 'NoPermissions') return failure('auth', 'may not be used by Fanout', `Allow it when VS Code asks, or ${choose}`);
  if (code === 'NotFound') return failure('invalid', 'is no longer available', `Sign in to its provider, or ${choose}`);
  if (isOverflow(said)) return failure('overflow', 'says that the conversation is too long', 'Start a new run, or choose a model with a larger context window.');
  if (/more than \d+ tools|tool limit exceeded/i.test(said)) return failure('invalid', 'was offered too many tools', 'Switch off an MCP server, or list fewer tools in the seat.');
  if (/rate.?limit|too many requests|\b429\b/i.test(words)) return failure('rate-limit', 'is limiting requests', 'Try again later, or lower maxConcurrent.');
  if (code === 'Blocked' || /quota|unauthori[sz]ed|\b40[123]\b/i.test(words)) return failure('auth', 'refused the request', `Check its account, or ${choose}`);
  if (/\b4(00|04|22)\b|invalid.request|not supported|filtered/i.test(words)) return failure('invalid', 'refused the request', `Rephrase the brief, or ${choose}`);
  if (/ENOTFOUND|ECONNREFUSED|ERR_INTERNET|ERR_NAME_NOT|fetch failed|not connected to the internet/i.test(words)) return failure('unreachable', 'cannot be reached', 'Check the network.');
  return failure('server', 'failed', 'Try again later.');
}
