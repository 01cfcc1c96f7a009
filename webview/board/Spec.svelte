<!-- @component What a child is asked to do, and within which limits. -->
<script lang="ts">
  import type { Spec } from '../../extension/protocol/jobs';
  import { countText } from '../../extension/protocol/wording';
  import Block from '../controls/Block.svelte';
  import Fold from '../controls/Fold.svelte';
  import { panel } from '../panel.svelte';

  const { spec }: { spec: Spec } = $props();
  const model = $derived((spec.model ?? panel.run.turn?.settings.model)?.replace(/^[^/]*\//, '') || "the lead's");
  const check = $derived(spec.readOnly ? '' : spec.verify || panel.run.turn?.settings.verify);
  const reviewed = $derived(!spec.readOnly && (spec.review || panel.run.turn?.settings.review));
</script>

<dl class="facts small">
  <dt>Model</dt><dd>{model}</dd>
  {#if !spec.readOnly}<dt>Files</dt><dd>{spec.files.join(', ') || 'any'}</dd>{/if}
  {#if !spec.readOnly}<dt>Check</dt><dd>{#if check}<code>{check}</code>{:else}none{/if}{reviewed ? ', then a reviewer' : ''}</dd>{/if}
  {#if spec.dependsOn.length}<dt>After</dt><dd>{spec.dependsOn.join(', ')}</dd>{/if}
  {#if spec.budgetTokens}<dt>Budget</dt><dd>{countText(spec.budgetTokens)} tokens</dd>{/if}
</dl>
<Fold label="Prompt"><Block text={spec.prompt} /></Fold>
