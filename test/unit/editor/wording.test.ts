import { describe, expect, it } from 'vitest';
import { chipFace } from '../../../extension/editor/chip-face';
import { classify } from '../../../extension/editor/lm-errors';
import { plainText } from '../../../extension/editor/plain-text';
import { FromPanel } from '../../../extension/protocol/from-panel';
import { emptyState } from '../../../extension/protocol/state';
import { withJobs } from '../webview/states';

describe('the chip', () => {
  const armed = { count: 4, parts: [], readOnly: false };

  it('shows the mode and the count', () => {
    expect(chipFace(emptyState()).text).toBe('Team');
    expect(chipFace({ ...emptyState(), armed })).toMatchObject({ text: 'Team ×4', urgent: false });
  });

  it('shows progress, and what awaits the user', () => {
    const state = withJobs({ a: { is: 'running' }, b: { is: 'answered' }, c: { is: 'held', reason: 'conflict', cause: 'x' } });
    expect(chipFace({ ...state, armed })).toMatchObject({ text: 'Team ×4 · 2/3 · 1 needs you', urgent: true });
  });
});

it.each([
  ['NoPermissions', 'denied', 'auth'],
  ['Blocked', 'blocked', 'auth'],
  ['Blocked', 'rate limit exceeded', 'rate-limit'],
  ['NotFound', 'gone', 'invalid'],
  ['Unknown', 'Message exceeds token limit.', 'overflow'],
  ['Unknown', 'Request Failed: 400 model is not supported', 'invalid'],
  ['Unknown', 'You have reached your monthly quota', 'auth'],
  ['Unknown', 'net::ERR_INTERNET_DISCONNECTED', 'unreachable'],
  ['Unknown', "It appears you're not connected to the internet, please check your network connection and try again.", 'unreachable'],
  ['Unknown', 'No lowest priority node found (path: A)', 'overflow'],
  ['Unknown', 'Cannot have more than 128 tools per request.', 'invalid'],
  ['Unknown', 'Something went wrong', 'server'],
])('a vscode.lm error with the code %s that says "%s" is of the kind %s', (code, message, kind) => {
  expect(classify(Object.assign(new Error(message), { code }), 'Model').kind).toBe(kind);
});

it('breaks links and icons in text for a notification, keeping what it says', () => {
  const text = plainText('[Open](command:workbench.action.reloadWindow) $(check) a[0] (b)');
  expect(text).not.toMatch(/\]\(|\$\(/);
  expect(text.replaceAll('\u200b', '')).toBe('[Open](command:workbench.action.reloadWindow) $(check) a[0] (b)');
});

it('takes from the panel only the steps that it knows', () => {
  const accepts = (request: object) => FromPanel.safeParse({ type: 'request', id: 1, request }).success;
  expect(accepts({ type: 'step', step: 'chooseModel' })).toBe(true);
  expect(accepts({ type: 'step', step: 'workbench.action.reloadWindow' })).toBe(false);
  expect(accepts({ type: 'file', agent: 'lead', path: 'a.txt', line: 0 })).toBe(false);
});
