// A real editor for tests: code-server in a clean profile, shown in Chromium, with a scripted `vscode.lm` model.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const modelExtension = join(root, 'test/editor/model');
export const codeServer = process.env.FANOUT_CODE_SERVER;

const PATIENCE_MS = Number(process.env.FANOUT_TEST_PATIENCE_MS ?? 60_000);

const quietSettings = {
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.enableExperiments': false,
  'workbench.tips.enabled': false,
  'telemetry.telemetryLevel': 'off',
  'extensions.autoCheckUpdates': false,
  'extensions.autoUpdate': false,
  'extensions.ignoreRecommendations': true,
  'typescript.disableAutomaticTypeAcquisition': true,
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  'git.enabled': false,
  'terminal.integrated.gpuAcceleration': 'off',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'files.autoSave': 'off',
  'editor.minimap.enabled': false,
  'security.workspace.trust.startupPrompt': 'never',
};

export const temporaryFolder = () => realpathSync(mkdtempSync(join(tmpdir(), 'fanout-editor-')));
export const remove = (folder) => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });

export function writeFiles(folder, files) {
  mkdirSync(folder, { recursive: true });
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

export function makeRepository(folder, files) {
  writeFiles(folder, files);
  const git = (...args) => execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false', ...args], { cwd: folder });
  git('init', '-q', '-b', 'main');
  git('add', '-A');
  git('commit', '-q', '--allow-empty', '-m', 'Start');
  return folder;
}

/** Retries `check` until it stops throwing. For what the editor does some time after it is asked. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await delay(100)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

// Playwright answers these by closing its browser and lets the process live on. Exiting also ends code-server.
for (const signal of ['SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(1));

function launchBrowser(apart) {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) => [join(folder, 'chromium'), join(folder, 'chromium-browser')]);
  const executablePath = process.env.FANOUT_CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error('There is no chromium on PATH. Install it, or name one in FANOUT_CHROMIUM.');
  const offline = ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--disable-quic', '--host-resolver-rules=MAP *.fanout.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  return chromium.launch({ executablePath, args: [...offline, ...(apart ? ['--enable-features=StrictOriginIsolation'] : [])] });
}

async function serveModel(script) {
  const server = createServer(async (request, response) => {
    for await (const part of script()(await json(request))) response.write(`${JSON.stringify(part)}\n`);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

/** Runs in the editor's page. code-server serves webviews from its own origin. Desktop VS Code gives each another, and with it a process. */
function serveWebviewsApart() {
  const { document, location, MutationObserver } = globalThis;
  if (globalThis.parent !== globalThis.window) return;
  new MutationObserver((_, observer) => {
    const data = document.getElementById('vscode-workbench-web-configuration')?.dataset;
    if (!data) return;
    observer.disconnect();
    const settings = JSON.parse(data.settings);
    data.settings = JSON.stringify({ ...settings, webviewEndpoint: `http://{{uuid}}.${location.hostname}:${location.port}${new URL(settings.webviewEndpoint, location.href).pathname}` });
  }).observe(document, { childList: true, subtree: true });
}

/**
 * Starts the editor. `vsix` is installed first; `trust` leaves workspace trust on; without `model`, VS Code offers none.
 * `apart` puts webviews in a process of their own, at the price of turning content security policies off.
 */
export async function startEditor({ vsix = join(root, 'fanout.vsix'), trust = false, model = true, apart = false } = {}) {
  if (!codeServer) throw new Error('This needs code-server. Set FANOUT_CODE_SERVER to its install prefix: see docs/editor.md.');
  const folder = temporaryFolder();
  let script;
  const models = await serveModel(() => script);
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/_API_KEY$|^VSCODE_/.test(name))),
    EXTENSIONS_GALLERY: '{}',
    FANOUT_HOME: join(folder, 'home'),
    FANOUT_TEST_MODEL: `http://127.0.0.1:${models.address().port}`,
    TMPDIR: writeFiles(join(folder, 'tmp'), {}),
    HOME: writeFiles(join(folder, 'person'), {}),
    XDG_DATA_HOME: join(folder, 'data'),
  };
  const node = join(codeServer, 'bin/node');
  const args = [join(codeServer, 'share/code-server/out/node/entry.js'), '--config', join(folder, 'config.yaml'), '--user-data-dir', join(folder, 'user'), '--extensions-dir', join(folder, 'extensions')];
  if (model) cpSync(modelExtension, join(folder, 'extensions/fanout-test.scripted-model-1.0.0'), { recursive: true });
  if (vsix) execFileSync(node, [...args, '--install-extension', vsix], { env, stdio: 'pipe' });

  const flags = ['telemetry', 'update-check', 'getting-started-override', 'proxy', ...(trust ? [] : ['workspace-trust'])].map((name) => `--disable-${name}`);
  const server = spawn(node, [...args, ...flags, '--bind-addr', '127.0.0.1:0', '--auth', 'none', '--ignore-last-opened'], { env, detached: true, stdio: ['ignore', 'pipe', 'ignore'] });
  const exited = once(server, 'exit');
  const kill = () => server.exitCode === null && process.kill(-server.pid, 'SIGKILL');
  process.once('exit', kill);
  const origin = await new Promise((resolve, reject) => {
    let said = '';
    server.stdout.on('data', (chunk) => {
      const address = /listening on (http:\/\/127\.0\.0\.1:\d+)\//.exec((said += chunk));
      if (address) resolve(apart ? address[1].replace('127.0.0.1', 'editor.fanout.localhost') : address[1]);
    });
    exited.then(() => reject(new Error(`code-server ended before it listened:\n${said}`)));
  });
  const browser = await launchBrowser(apart);
  let projects = 0;

  async function newPage(settings = {}, options = {}) {
    // A remote window takes machine settings from the second file only, once it knows their scope.
    const text = JSON.stringify({ ...quietSettings, ...settings });
    writeFiles(folder, { 'user/User/settings.json': text, 'user/Machine/settings.json': text });
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, bypassCSP: apart, ...options });
    if (apart) await page.addInitScript(serveWebviewsApart);
    page.setDefaultTimeout(PATIENCE_MS);
    return page;
  }

  return {
    origin,
    home: env.FANOUT_HOME,
    newPage,
    /** A path for a new project folder. */
    place: (name = 'project') => join(folder, `${++projects}`, name),
    userSettings: () => Object.assign({}, ...['User', 'Machine'].map((scope) => JSON.parse(readFileSync(join(folder, 'user', scope, 'settings.json'), 'utf8')))),
    /** A window on a new repository that holds `files`, or on what `query` names, such as `{ ew: true }` for no folder. */
    async open({ files, query, settings, keybindings = [], answers, page: options }) {
      writeFiles(folder, { 'user/User/keybindings.json': JSON.stringify(keybindings) });
      script = answers;
      const project = files && makeRepository(this.place(), files);
      const window = windowOf(await newPage(settings, options), project);
      await window.page.goto(`${origin}/?${new URLSearchParams(query ?? { folder: project })}`);
      await window.chip.waitFor();
      return window;
    },
    async stop() {
      await browser.close();
      process.off('exit', kill);
      kill();
      await exited;
      models.close().closeAllConnections();
      remove(folder);
    },
  };
}

function windowOf(page, project) {
  const frame = (selector) => page.frameLocator(`iframe.webview.ready[src*="extensionId=fanout.fanout"]${selector}`).frameLocator('#active-frame');
  const panel = frame('[src*="purpose=webviewView"]');
  const input = page.locator('.quick-input-box input');
  const pick = (label) => page.locator('.quick-input-list .label-name').getByText(label, { exact: true }).first().click();
  /** Errors of the panel's page, violations of its content security policy included. */
  const errors = [];
  page.on('console', (message) => message.type() === 'error' && /Content Security Policy|svelte\.dev/.test(message.text()) && errors.push(message.text()));
  page.on('pageerror', (error) => /panel\.js/.test(error.stack) && errors.push(error.stack));

  const window = {
    page, panel, project, input, pick, errors,
    editorPanel: frame(':not([src*="purpose=webviewView"])'),
    chip: page.locator('[id="fanout.fanout.mode"]'),
    dialog: page.locator('.monaco-dialog-box'),
    toast: (text) => page.locator('.notification-toast', { hasText: text }),
    button: (name, within = panel) => within.getByRole('button', { name, exact: true }),
    tab: (name, within = panel) => within.getByRole('tab', { name }).click(),
    card: (column, label) => panel.getByRole('region', { name: column }).getByRole('article', { name: label, exact: true }),
    read: (path) => (existsSync(join(project, path)) ? readFileSync(join(project, path), 'utf8') : undefined),
    write: (files) => writeFiles(project, files),

    async command(title) {
      // A webview forwards keys a moment late, and can take the focus back from the palette.
      await eventually(async () => {
        await page.locator('.part.titlebar').click({ position: { x: 150, y: 10 } });
        await page.keyboard.press('F1');
        await input.fill(`>${title}`, { timeout: 3000 });
        await page.locator('.quick-input-list .label-name').getByText(title, { exact: true }).first().click({ timeout: 5000 });
      });
    },
    async forceFanOut(argument) {
      await window.command('Team: Force Fan-out');
      await page.locator('.quick-input-title', { hasText: 'Force Fan-out' }).waitFor();
      await input.fill(argument);
      await input.press('Enter');
    },
    async message(text) {
      const box = panel.getByRole('textbox', { name: 'Message to the lead' });
      await box.fill(text);
      await box.press('Enter');
    },
    async openFile(name) {
      await window.command('Go to File...');
      await input.fill(name);
      await pick(name);
      await page.locator(`.editor-instance .monaco-editor.focused[data-uri$="${name}"]`).waitFor();
    },
    /** The lines on screen of a text editor. */
    async lines(selector = '.editor-instance') {
      const lines = await page.locator(`${selector} .monaco-editor .lines-content > .view-lines > .view-line`).evaluateAll((all) => all.map((line) => [line.offsetTop, line.textContent]));
      return lines.sort(([a], [b]) => a - b).map(([, text]) => text.replaceAll('\u00a0', ' '));
    },
    /** Leaving the page first lets its extension host end. */
    close: () => page.goto('about:blank').finally(() => page.close()),
  };
  return window;
}
