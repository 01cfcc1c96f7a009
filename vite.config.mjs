import { svelte } from '@sveltejs/vite-plugin-svelte';
import { defineConfig } from 'vite';

/** The panel needs only the types of what has a schema, and would start slower with zod. */
const noZod = { name: 'no-zod', enforce: 'pre', resolveId(id, importer) { if (/^zod\b/.test(id)) this.error(`The panel imports a value from ${importer}, which has schemas.`); } };

export default defineConfig({
  plugins: [svelte({ configFile: false }), noZod],
  base: './',
  publicDir: false,
  logLevel: 'warn',
  build: {
    outDir: 'dist/webview',
    target: 'es2023',
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    license: { fileName: 'THIRD-PARTY.md' },
    modulePreload: false,
    cssCodeSplit: false,
    // Each file is a round trip to the extension host, which may be remote.
    rolldownOptions: { input: { panel: 'webview/main.ts' }, output: { codeSplitting: false, entryFileNames: '[name].js', assetFileNames: ({ names: [name] }) => (name.endsWith('.css') ? 'panel.css' : name) } },
  },
});
