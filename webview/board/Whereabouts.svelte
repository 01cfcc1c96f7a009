<!-- @component With remote workers: where a job's command is running, what it last printed, and where its checks ran. -->
<script lang="ts">
  import type { Job } from '../../extension/protocol/state';
  import { placementText } from '../../extension/protocol/wording';
  import Note from '../controls/Note.svelte';
  import { panel } from '../panel.svelte';

  const { job }: { job: Job } = $props();
  const agent = $derived(panel.run.agents[job.id]);
  const running = $derived(agent?.activity && agent.begun.map((call) => agent.placements?.[call]).find(Boolean));
  const { own, project } = $derived(job.checked ?? {});
  const text = $derived([running && `Running ${placementText(running)}`, own && `Own check ${placementText(own)}`, project && `Project check ${placementText(project)}`].filter(Boolean).join(' · '));
</script>

{#if text}<Note icon="server" tone="muted" {text} />{/if}
{#if agent?.printed}<p class="muted small clip" title={agent.printed}>{agent.printed}</p>{/if}
