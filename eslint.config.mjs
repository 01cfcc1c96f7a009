import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import svelte from 'eslint-plugin-svelte';
import globals from 'globals';
import ts from 'typescript-eslint';

/** Each folder of `extension/` with the folders that it may import. All but `protocol` may also import `system`. */
const layers = {
  protocol: [],
  system: ['protocol'],
  models: ['protocol'],
  tools: ['protocol'],
  store: ['protocol'],
  git: ['protocol', 'store'],
  agent: ['protocol', 'models', 'tools'],
  acp: ['protocol', 'models', 'tools', 'agent'],
  remote: ['protocol', 'tools', 'store', 'git'],
  team: ['protocol', 'models', 'tools', 'store', 'git', 'agent', 'acp', 'remote'],
  cli: ['protocol', 'models', 'store', 'team', 'remote'],
  engine: ['protocol', 'models', 'team'],
  editor: ['protocol', 'models', 'store', 'team', 'engine'],
};

const importsOnly = (allowed, { vscode = false, node = true } = {}) => ({
  'no-restricted-imports': ['error', {
    patterns: [
      { regex: `(\\.\\.|extension)/(${Object.keys(layers).filter((layer) => !allowed.includes(layer)).join('|')})/`, message: 'Dependencies point one way: see docs/architecture.md.' },
      ...(vscode ? [] : [{ regex: '^vscode$', message: 'Only extension/editor talks to VS Code.' }]),
      ...(node ? [] : [{ regex: '^node:', message: 'This code also runs in the webview.' }]),
    ],
  }],
});

export default defineConfig(
  { ignores: ['dist', '.vscode-test', 'test-results'] },
  js.configs.recommended,
  ts.configs.recommended,
  svelte.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['extension/**/*.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { 'no-console': 'error', '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }] },
  },
  Object.entries(layers).map(([layer, allowed]) => ({
    files: [`extension/${layer}/**`],
    rules: importsOnly([layer, ...allowed, ...(layer === 'protocol' ? [] : ['system'])], { vscode: layer === 'editor', node: layer !== 'protocol' }),
  })),
  {
    files: ['extension/**'],
    ignores: ['extension/cli/**', 'extension/engine/main.ts'],
    rules: { 'no-restricted-properties': ['error', ...['argv', 'stdout', 'stderr', 'exit', 'exitCode'].map((property) => ({ object: 'process', property }))] },
  },
  {
    files: ['webview/**'],
    languageOptions: { globals: globals.browser, parserOptions: { parser: ts.parser } },
    rules: importsOnly(['protocol'], { node: false }),
  },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  { files: ['**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
);
