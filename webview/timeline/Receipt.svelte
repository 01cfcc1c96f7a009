<script lang="ts">
  import type { Usage } from '../../extension/protocol/messages';
  import type { Job } from '../../extension/protocol/state';
  import { survey } from '../survey.svelte';
  import type { Period } from './lanes';
  import { receiptOf } from './receipt';

  const { jobs, period, usage }: { jobs: Job[]; period: Period; usage: Usage } = $props();
</script>

<section class="card" aria-label="Receipt">
  <dl class="facts small">
    {#each receiptOf(survey(), jobs, period, usage) as [name, text] (name)}<dt>{name}</dt><dd>{text}</dd>{/each}
  </dl>
</section>
