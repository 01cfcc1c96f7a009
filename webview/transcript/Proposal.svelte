<!-- @component A change that a read-only child asked the lead to make, with the lead's answer. -->
<script lang="ts">
  import type { RunState } from '../../extension/protocol/state';
  import Block from '../controls/Block.svelte';
  import Note from '../controls/Note.svelte';
  import { ask } from '../panel.svelte';

  const { proposal }: { proposal: RunState['proposals'][number] } = $props();
  const { agent, path, line, current, replacement, reason, answer } = $derived(proposal);
  const marked = (mark: string, text: string) => (text ? text.split('\n').map((row) => `${mark} ${row}`) : []);
</script>

<article class="card stack" aria-label="Proposal for {path}">
  <div class="line">
    <h3>Proposal</h3>
    <button class="link clip grow" title={path} onclick={() => ask({ type: 'file', agent, path, line: line && line >= 1 ? Math.floor(line) : undefined })}>{path}{line ? `:${line}` : ''}</button>
  </div>
  <p class="text">{reason}</p>
  <Block text={[...marked('−', current), ...marked('+', replacement)].join('\n')} />
  <Note icon={answer === undefined ? 'history' : 'reply'} tone="muted" text={answer ?? 'Waiting for the lead.'} />
</article>
