import { describe, expect, it } from 'vitest';
import { httpModel } from '../../../extension/models/http-model';
import { parseModelName } from '../../../extension/models/providers';

describe('parseModelName', () => {
  it.each([
    ['anthropic/claude-x', 'anthropic', 'claude-x'],
    [' openai-compatible/qwen/qwen3:8b ', 'openai-compatible', 'qwen/qwen3:8b'],
    ['vscode/gpt-5', 'vscode', 'gpt-5'],
  ])('splits %j at the first slash', (name, provider, id) => {
    expect(parseModelName(name)).toEqual({ provider, id });
  });

  it.each(['', 'gpt-5', 'openai', 'openai/', '/gpt-5', 'ollama/llama3', 'constructor/x'])('refuses %j and lists the providers', (name) => {
    expect(() => parseModelName(name)).toThrow(expect.objectContaining({ code: 'no-model', message: expect.stringContaining('anthropic, openai, google, openai-compatible') }));
  });
});

describe('httpModel', () => {
  it.each([
    ['anthropic', 'ANTHROPIC_API_KEY', undefined],
    ['openai', 'OPENAI_API_KEY', ''],
    ['google', 'GOOGLE_GENERATIVE_AI_API_KEY', ' \n'],
  ] as const)('names the variable when %s has no key', async (provider, variable, key) => {
    await expect(httpModel({ provider, id: 'm', baseUrl: '', key })).rejects.toMatchObject({ code: 'no-key', message: expect.stringContaining(variable) });
  });

  it.each(['secret\nmore', 'secret…', 'secret\u200b'])('refuses the key %j without printing it', async (key) => {
    await expect(httpModel({ provider: 'openai', id: 'm', baseUrl: '', key })).rejects.toMatchObject({ code: 'no-key', message: expect.not.stringContaining('secret') });
  });

  it.each(['', 'localhost:11434', 'not a url', 'ftp://127.0.0.1/v1', 'http://me:secret@127.0.0.1/v1', 'http://127.0.0.1/v1?key=secret'])('refuses the base URL %j without printing it', async (baseUrl) => {
    await expect(httpModel({ provider: 'openai-compatible', id: 'm', baseUrl, key: undefined })).rejects.toMatchObject({ code: 'settings', message: expect.not.stringContaining('secret') });
  });
});
