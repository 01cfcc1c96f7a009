<!-- @component The lead's own edits, staged or in the checkout. -->
<script lang="ts">
  import type { Landing } from '../../extension/protocol/jobs';
  import { LEAD } from '../../extension/protocol/state';
  import Icon from '../controls/Icon.svelte';
  import Actions from './Actions.svelte';
  import { diffAction, filesOf, reviewActions, undoAction } from './actions';
  import Files from './Files.svelte';

  const { landings }: { landings: Landing[] } = $props();
  const to = $derived(landings[0]?.to);
  const places = { stage: 'staged for review', checkout: 'in your checkout', branch: 'committed to the branch' };
</script>

<article class="card stack" aria-label={LEAD}>
  <div class="line">
    <Icon icon={to === 'stage' ? 'eye' : 'edit'} tone={to === 'stage' ? 'busy' : 'muted'} />
    <h3>{LEAD}</h3>
    <span class="muted small clip grow">its own edits</span>
    <Actions actions={[diffAction(LEAD), ...(to === 'checkout' ? [undoAction(LEAD)] : [])]} />
  </div>
  <p class="small">{to && places[to]}, not checked</p>
  <Files agent={LEAD} files={filesOf(landings)} staged={to === 'stage'} />
  {#if to === 'stage'}<div class="buttons"><Actions actions={reviewActions(LEAD)} /></div>{/if}
</article>

<style>
  article { gap: 3px; }
  .buttons { margin-block: 3px 1px; }
</style>
