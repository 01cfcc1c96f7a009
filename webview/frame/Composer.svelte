<!-- @component The input box, with the mode, the model and what the run has cost. -->
<script lang="ts">
  import { isLive } from '../../extension/protocol/state';
  import { forcedText, usageText } from '../../extension/protocol/wording';
  import Button from '../controls/Button.svelte';
  import Note from '../controls/Note.svelte';
  import TextArea from '../controls/TextArea.svelte';
  import { ask, panel, send } from '../panel.svelte';
  import { readDraft } from './draft';

  const { armed, turn, usage } = $derived(panel.run);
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
      class="link mode"
      title={armed ? `Forced mode is armed for ${forcedText(armed)}. Click to disarm.` : 'Arm forced mode, in which the lead must delegate.'}
      onclick={() => send({ type: armed ? 'disarm' : 'arm' })}
    >{armed ? `Team ×${armed.count}` : 'Not forced'}</button>
    <button class="link clip" title="Choose Model" onclick={() => ask({ type: 'step', step: 'chooseModel' })}>{model}</button>
    <span class="muted clip grow usage" title="This run: {usageText(usage)}">{usage.requests ? usageText(usage) : ''}</span>
    {#if working}<Button label="Stop All" icon="debug-stop" onpress={() => send({ type: 'stop' })} />{/if}
    <Button label="Send" icon="send" disabled={draft.is !== 'ready'} onpress={submit} />
  </div>
</div>

<style>
  .line { gap: 8px; align-items: center; }
  .mode { flex: none; }
  .usage { text-align: end; }
</style>
