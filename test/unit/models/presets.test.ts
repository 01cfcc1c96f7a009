import { findProvider } from '@pydantic/genai-prices';
import { describe, expect, it } from 'vitest';
import { modelFor, tierOfCategory } from '../../../extension/models/presets';
import { lookUp } from '../../../extension/models/prices';
import data from '../../../media/presets.json';

const tiers = (model, preset, more = {}) => ['fast', 'standard', 'strong'].map((tier) => modelFor({ model, preset, overrides: {}, ...more }, tier));
const price = async (name) => (await lookUp({ provider: name.split('/')[0], id: name.split('/')[1] })).price?.({ input: 10_000, output: 1000, cacheRead: 0, cacheWrite: 0 });

describe('presets', () => {
  const [haiku, sonnet, opus] = ['haiku-5-5', 'sonnet-4-5', 'opus-5-5'].map((id) => `anthropic/claude-${id}`);

  it('step from the chosen model', () => {
    expect(tiers(sonnet, 'balanced')).toEqual([haiku, sonnet, sonnet]);
    expect(tiers(sonnet, 'cheap')).toEqual([haiku, haiku, haiku]);
    expect(tiers(sonnet, 'frontier')).toEqual([sonnet, opus, opus]);
    expect(tiers(opus, 'cheap')[2]).toBe('anthropic/claude-sonnet-5-5');
  });

  it.each(Object.keys(data.providers))('name priced models of %s, and cheap is never dearer than any that can be chosen', async (provider) => {
    for (const { model } of data.providers[provider]) expect(await price(`${provider}/${model}`)).toBeGreaterThan(0);
    for (const { id } of findProvider({ providerId: provider }).models) {
      const chosen = `${provider}/${id}`;
      const most = await price(chosen);
      for (const model of most ? tiers(chosen, 'cheap') : []) expect(await price(model), `${chosen} → ${model}`).toBeLessThanOrEqual(most);
    }
  });

  it.each(['openai-compatible/anthropic/claude-sonnet-4.5', 'openai/my-fine-tune', 'vscode/copilot/claude-sonnet-4.5'])('keep %s when nothing else is known to be there', (model) => {
    expect([...tiers(model, 'cheap'), ...tiers(model, 'frontier')]).toEqual(Array(6).fill(model));
  });

  it("pick the newest fitting model of the editor's vendor", () => {
    const available = ['other/claude-haiku-5-5', 'copilot/claude-3.5-haiku', 'copilot/claude-haiku-4.5', 'copilot/gpt-5-mini', 'copilot/claude-sonnet-4.5'];
    const fast = (override) => tiers('vscode/copilot/claude-sonnet-4.5', 'balanced', { available, overrides: { balanced: { fast: override } } })[0];
    for (const override of [undefined, 'other/claude-haiku-5-5', 'gone']) expect(fast(override)).toBe('vscode/copilot/claude-haiku-4.5');
    for (const override of ['gpt-5-mini', 'copilot/gpt-5-mini', 'vscode/copilot/gpt-5-mini']) expect(fast(override)).toBe('vscode/copilot/gpt-5-mini');
  });

  it('take overrides, but never as a change of provider', () => {
    expect(tiers(sonnet, 'cheap', { overrides: { cheap: { fast: 'a', standard: 'anthropic/b', strong: 'openai/gpt-5' } } })).toEqual(['anthropic/a', 'anthropic/b', haiku]);
    expect(tiers('openai-compatible/x', 'cheap', { overrides: { cheap: { fast: 'openai/gpt-5' } } })[0]).toBe('openai-compatible/openai/gpt-5');
  });
});

it("takes a category's tier from the user's table, then ours", () => {
  expect(['quick', 'Unspecified High', 'deep', 'constructor'].map((category) => tierOfCategory(category, { Deep: 'fast' }))).toEqual(['fast', 'strong', 'fast', 'standard']);
});
