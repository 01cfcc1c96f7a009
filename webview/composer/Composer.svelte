<!-- @component The input box, with the mode, the count and the model. -->
<script lang="ts">
  import { commandsFor, type ModeChoice, modeChoiceOf, modeChoices } from '../../extension/protocol/panel';
  import { isLive, LEAD } from '../../extension/protocol/state';
  import { DEFAULT_CHILDREN } from '../../extension/protocol/team-argument';
  import Button from '../controls/Button.svelte';
  import Note from '../controls/Note.svelte';
  import Select from '../controls/Select.svelte';
  import { ask, draftOf, panel, send } from '../panel.svelte';
  import { survey } from '../survey.svelte';
  import { readDraft } from './draft';
  import Input from './Input.svelte';

  const HISTORY = 50;

  const typed = draftOf(LEAD);
  const { armed, turn } = $derived(panel.run);
  const draft = $derived(readDraft(typed.text));
  const working = $derived(turn?.status.is === 'running' || (turn?.status.is !== 'interrupted' && Object.values(survey().jobs).some(isLive)));
  const placeholder = $derived(turn?.status.is === 'running' ? 'Queue a message, or Esc to stop' : armed ? 'Describe the work to fan out' : 'Message the lead, /team or @file');
  const model = $derived(panel.setup?.demo ? 'Scripted' : panel.setup?.model.split('/').at(-1) || 'Default model');
  const most = $derived(Math.max(panel.catalogue?.settings.maxSubagents ?? DEFAULT_CHILDREN, armed?.count ?? 0));
  const counts = $derived(Array.from({ length: most + 1 }, (_, count): [string, string] => [`${count}`, count ? `×${count}` : 'Any']));
  let sending = false;

  async function submit() {
    if (draft.is !== 'ready' || sending) return;
    const sent = typed.text;
    sending = true;
    const accepted = await send(draft.command);
    sending = false;
    if (!accepted) return;
    if (typed.text.startsWith(sent)) typed.text = typed.text.slice(sent.length);
    panel.history = [sent, ...panel.history.filter((earlier) => earlier !== sent)].slice(0, HISTORY);
    panel.tab = 'lead';
    panel.saidToLead += 1;
  }

  async function pickMode(choice: string) {
    for (const command of commandsFor(choice as ModeChoice, panel.run)) if (!(await send(command))) return;
  }
</script>

<div class="stack">
  <Input bind:value={typed.text} {placeholder} invalid={draft.is === 'invalid'} onsubmit={submit} onescape={() => working && send({ type: 'stop' })} />
  <div role="status" class={[draft.is !== 'invalid' && 'spoken']}>{#if draft.is === 'invalid'}<Note icon="error" tone="bad" text={draft.error} />{/if}</div>
  <div class="line small">
    <Select quiet label="Mode" value={modeChoiceOf(panel.run)} options={Object.entries(modeChoices).map(([choice, { title }]) => [choice, title])} onpick={pickMode} />
    <Select quiet label="Children that the lead must use" value={String(armed?.count ?? 0)} options={counts} onpick={(count) => send(Number(count) ? { type: 'arm', count: Number(count) } : { type: 'disarm' })} />
    <button class="muted clip" title="Choose Model" aria-label="Model: {model}" onclick={() => ask({ type: 'step', step: 'chooseModel' })}>{model}</button>
    <span class="grow"></span>
    {#if working}<Button label="Stop All" icon="stop-circle" onpress={() => send({ type: 'stop' })} />{/if}
    <Button label="Send" icon="send" disabled={draft.is !== 'ready'} onpress={submit} />
  </div>
</div>

<style>
  .line { gap: 2px; align-items: center; }
  button { padding: 2px 4px; border-radius: 4px; }
  button:hover { background: var(--vscode-toolbar-hoverBackground); }
</style>
