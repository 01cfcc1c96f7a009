<!-- @component The first row of a job's card: its state, its label, which opens its session, and its seat. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { Job } from '../../extension/protocol/state';
  import Icon from '../controls/Icon.svelte';
  import { panel, showSession } from '../panel.svelte';
  import { lookOf } from './columns';

  const { job, children }: { job: Job; children?: Snippet } = $props();
  const { label, seat, readOnly } = $derived(job.spec);
</script>

<div class="line">
  <Icon {...lookOf(panel.run, job)} />
  <h3 class="clip"><button class="clip" title="Show the session of {label}" onclick={() => showSession(job.id)}>{label}</button></h3>
  <span class="muted small clip grow">{seat}{readOnly ? ', read-only' : ''}</span>
  {@render children?.()}
</div>

<style>
  button { display: block; max-width: 100%; }
  button:hover { text-decoration: underline; }
</style>
