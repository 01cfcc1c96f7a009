<!-- @component A message from the user to one child, delivered before its next request. -->
<script lang="ts">
  import type { Job } from '../../extension/protocol/state';
  import Button from '../controls/Button.svelte';
  import TextArea from '../controls/TextArea.svelte';
  import { draftOf, send } from '../panel.svelte';

  const { job }: { job: Job } = $props();
  const draft = $derived(draftOf(`message ${job.id}`));
  let sending = false;

  async function submit() {
    const [box, text] = [draft, draft.text];
    if (!text.trim() || sending) return;
    sending = true;
    if ((await send({ type: 'message', job: job.id, text })) && box.text.startsWith(text)) box.text = box.text.slice(text.length);
    sending = false;
  }
</script>

<div class="line box">
  <div class="grow"><TextArea bind:value={draft.text} label="Message to {job.spec.label}" onsubmit={submit} /></div>
  <Button label="Send" icon="send" disabled={!draft.text.trim()} onpress={submit} />
</div>

<style>
  .box { position: relative; flex: none; align-items: center; padding: 8px 12px; border-top: 1px solid var(--line); }
</style>
