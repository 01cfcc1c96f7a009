<!-- @component A folded tool call. One that made a dispatch or a proposal shows that too. -->
<script lang="ts">
  import type { Call, ToolMessage } from '../../extension/protocol/messages';
  import type { Agent } from '../../extension/protocol/state';
  import { callText, oneLine, placementText } from '../../extension/protocol/wording';
  import Block from '../controls/Block.svelte';
  import Button from '../controls/Button.svelte';
  import Fold from '../controls/Fold.svelte';
  import { ask, panel } from '../panel.svelte';
  import Plan from '../plan/Plan.svelte';
  import { argumentsText, stringArguments } from './entries';
  import Proposal from './Proposal.svelte';

  const FILE_TOOLS = ['read_file', 'write_file', 'edit_file', 'outline'];

  const { agent, call, result }: { agent: Agent; call: Call; result?: ToolMessage } = $props();
  const { path, to, body, question } = $derived(stringArguments(call));
  const label = $derived(call.name === 'team_send_message' && to && body ? oneLine(`To ${to}: ${body}`, 160) : question ? oneLine(`${call.name} ${question}`, 160) : callText(call));
  const placement = $derived(agent.placements?.[call.id]);
  const plans = $derived(call.name === 'task' || call.name === 'team_create');
  const dispatch = $derived(plans ? panel.run.dispatches.findLast((made) => made.call === call.id && made.parent === agent.id) : undefined);
  const proposal = $derived(call.name === 'propose_change' ? panel.run.proposals.find((made) => made.call === call.id && made.agent === agent.id) : undefined);
</script>

<Fold label="{label}{result?.failed ? ' (failed)' : ''}" look={result && (result.failed ? { icon: 'error', tone: 'bad' } : { icon: 'check' })}>
  {#snippet beside()}
    {#if path && FILE_TOOLS.includes(call.name)}<Button label="Open {path}" icon="go-to-file" onpress={() => ask({ type: 'file', agent: agent.id, path })} />{/if}
    {#if placement}<span class="where muted small clip" title="Ran {placementText(placement)}">{placementText({ worker: placement.worker })}</span>{/if}
  {/snippet}
  <Block text={argumentsText(call)} />
  {#if placement?.reason}<p class="muted small">Ran {placementText(placement)}</p>{/if}
  {#if result}<Block text={result.text || '(no output)'} />{/if}
</Fold>
{#if dispatch}<Plan {dispatch} />{/if}
{#if proposal}<Proposal {proposal} />{/if}

<style>
  .where { flex: none; max-width: 40%; }
</style>
