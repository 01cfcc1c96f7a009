import '@vscode/codicons/dist/codicon.css';
import './theme.css';

/** The bundle is one file, so an import only runs its part of it. All of them in one task would make that task long. */
async function inOwnTask<T>(step: () => Promise<T>): Promise<T> {
  await new Promise((resolve) => setTimeout(resolve));
  return step();
}

const { mount } = await inOwnTask(() => import('svelte'));
// The host answers while the rest is loaded.
(await inOwnTask(() => import('./panel.svelte'))).connect();
await inOwnTask(() => import('./controls/toolkit'));
const { default: App } = await inOwnTask(() => import('./App.svelte'));
await inOwnTask(async () => mount(App, { target: document.body }));
