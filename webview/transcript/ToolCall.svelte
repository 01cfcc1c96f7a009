<!-- @component A folded tool call. One that made a dispatch shows its plan too. -->
<script lang="ts">
  import type { Call, ToolMessage } from '../../extension/protocol/messages';
  import type { Agent } from '../../extension/protocol/state';
  import { callText } from '../../extension/protocol/wording';
  import Plan from '../board/Plan.svelte';
  import Fold from '../controls/Fold.svelte';
  import { panel } from '../panel.svelte';
  import { argumentsText } from './entries';

  const { agent, call, result }: { agent: Agent; call: Call; result?: ToolMessage } = $props();
  const dispatch = $derived(call.name === 'task' ? panel.run.dispatches.findLast((made) => made.call === call.id && made.parent === agent.id) : undefined);
</script>

<Fold label="{callText(call)}{result?.failed ? ' (failed)' : ''}" look={result && (result.failed ? { icon: 'error', tone: 'bad' } : { icon: 'check' })}>
  <pre>{argumentsText(call)}</pre>
  {#if result}<pre>{result.text || '(no output)'}</pre>{/if}
</Fold>
{#if dispatch}<Plan {dispatch} />{/if}
