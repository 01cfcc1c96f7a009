import { defineConfig } from 'vitest/config';

export default defineConfig({
  plugins: [{ name: 'markdown-as-text', transform: (text, id) => (id.endsWith('.md') ? `export default ${JSON.stringify(text)}` : undefined) }],
  test: {
    include: ['test/{unit,integration}/**/*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 60_000,
  },
});
