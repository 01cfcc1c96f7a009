<!-- @component What a job is doing, or how it ended. -->
<script lang="ts">
  import { isLive, type Job } from '../../extension/protocol/state';
  import { activityText, statusText } from '../../extension/protocol/wording';
  import { now } from '../clock';
  import { panel } from '../panel.svelte';

  /** A limit further off than this is only in the tooltip. */
  const NEAR_MS = 60_000;

  const { job }: { job: Job } = $props();
  const activity = $derived(panel.run.agents[job.id]?.activity);
  const far = $derived(!!activity?.until && activity.is !== 'backoff' && activity.until - now() > NEAR_MS);

  const text = $derived.by(() => {
    if (isLive(job) && panel.run.turn?.status.is === 'interrupted') return 'interrupted';
    if (job.status.is === 'running' && activity) return `${job.repairs ? `${statusText(job)}: ` : ''}${activityText(activity, far ? undefined : now())}`;
    return `${statusText(job)}${job.replacedBy ? ' (replaced by a later job)' : ''}`;
  });
</script>

<p class="small" title={far && activity && job.status.is === 'running' ? activityText(activity, now()) : undefined}>{text}</p>
