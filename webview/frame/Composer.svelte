<!-- @component The input box, with the mode and the model. -->
<script lang="ts">
  import { isLive } from '../../extension/protocol/state';
  import { forcedText } from '../../extension/protocol/wording';
  import Button from '../controls/Button.svelte';
  import Icon from '../controls/Icon.svelte';
  import Note from '../controls/Note.svelte';
  import TextArea from '../controls/TextArea.svelte';
  import { ask, panel, send } from '../panel.svelte';
  import { readDraft } from './draft';

  const { armed, turn } = $derived(panel.run);
  const draft = $derived(readDraft(panel.draft));
  const working = $derived(turn?.status.is === 'running' || (turn?.status.is !== 'interrupted' && Object.values(panel.run.jobs).some(isLive)));
  const model = $derived(panel.setup?.demo ? 'Scripted model' : panel.setup?.model || 'Default model');
  let sending = false;

  async function submit() {
    if (draft.is !== 'ready' || sending) return;
    const sent = panel.draft;
    sending = true;
    const accepted = await send(draft.command);
    sending = false;
    if (!accepted) return;
    if (panel.draft.startsWith(sent)) panel.draft = panel.draft.slice(sent.length);
    panel.tab = 'lead';
  }
</script>

<div class="stack">
  <TextArea bind:value={panel.draft} label="Message to the lead" placeholder={armed ? 'Describe the work to fan out' : 'Message the lead, or /team <brief>'} onsubmit={submit} />
  <div role="status" hidden={draft.is !== 'invalid'}>{#if draft.is === 'invalid'}<Note icon="error" tone="bad" text={draft.error} />{/if}</div>
  <div class="line small">
    <button
      class={['line mode', armed ? 'link' : 'muted']}
      title={armed ? `Forced mode is armed for ${forcedText(armed)}. Click to disarm.` : 'Arm forced mode, in which the lead must delegate.'}
      onclick={() => send({ type: armed ? 'disarm' : 'arm' })}
    ><Icon icon="type-hierarchy-sub" />{armed ? `Team ×${armed.count}` : 'Arm'}</button>
    <button class="line muted model" title="Choose Model" onclick={() => ask({ type: 'step', step: 'chooseModel' })}><span class="clip">{model}</span><Icon icon="chevron-down" /></button>
    <span class="grow"></span>
    {#if working}<Button label="Stop All" icon="stop-circle" onpress={() => send({ type: 'stop' })} />{/if}
    <Button label="Send" icon="send" disabled={draft.is !== 'ready'} onpress={submit} />
  </div>
</div>

<style>
  div.line { align-items: center; }
  button { gap: 3px; padding: 1px 3px; border-radius: 4px; }
  button:hover { background: var(--vscode-toolbar-hoverBackground); text-decoration: none; }
  .mode { flex: none; }
  .model { min-width: 0; }
</style>
