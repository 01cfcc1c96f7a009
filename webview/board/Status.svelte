<!-- @component What a job is doing, or how it ended. -->
<script lang="ts">
  import { isLive, type Job } from '../../extension/protocol/state';
  import { activityText, statusText } from '../../extension/protocol/wording';
  import { now } from '../clock';
  import { panel } from '../panel.svelte';

  const { job }: { job: Job } = $props();

  const text = $derived.by(() => {
    const activity = panel.run.agents[job.id]?.activity;
    if (isLive(job) && panel.run.turn?.status.is === 'interrupted') return 'interrupted';
    if (job.status.is === 'running' && activity) return `${job.repairs ? `${statusText(job)}: ` : ''}${activityText(activity, now())}`;
    return `${statusText(job)}${job.replacedBy ? ' (replaced by a later job)' : ''}`;
  });
</script>

<p class="small">{text}</p>
