<!-- @component What a child is asked to do, and within which limits. -->
<script lang="ts">
  import type { Spec } from '../../extension/protocol/jobs';
  import { countText } from '../../extension/protocol/wording';
  import Fold from '../controls/Fold.svelte';

  const { spec }: { spec: Spec } = $props();
</script>

<dl class="small">
  {#if !spec.readOnly}<dt>Files</dt><dd>{spec.files.join(', ') || 'any'}</dd>{/if}
  {#if spec.verify}<dt>Check</dt><dd><code>{spec.verify}</code></dd>{/if}
  {#if spec.dependsOn.length}<dt>After</dt><dd>{spec.dependsOn.join(', ')}</dd>{/if}
  {#if spec.budgetTokens}<dt>Budget</dt><dd>{countText(spec.budgetTokens)} tokens</dd>{/if}
</dl>
<Fold label="Prompt"><pre>{spec.prompt}</pre></Fold>

<style>
  dl { display: grid; grid-template-columns: 42px 1fr; gap: 1px 4px; }
  dt { color: var(--muted); }
</style>
