<!-- @component An empty state, which leads to the next step. -->
<script lang="ts">
  import { type Step, stepTitles } from '../../extension/protocol/panel';
  import Button from '../controls/Button.svelte';
  import { ask, panel } from '../panel.svelte';

  const { text }: { text: string } = $props();
  const obstacle = $derived(panel.setup?.obstacle);

  const steps = $derived.by((): Step[] => {
    if (!obstacle) return panel.run.turn ? [] : ['forceFanOut', ...(panel.catalogue?.teams.length ? ['startTeam' as const] : []), 'chooseModel', 'tryDemo'];
    return obstacle.step === 'openFolder' ? [obstacle.step, 'tryDemo'] : obstacle.step ? [obstacle.step] : [];
  });
</script>

<div class="stack">
  <p>{obstacle?.message ?? text}</p>
  {#each steps as step, index (step)}<Button label={stepTitles[step]} primary={!index} onpress={() => ask({ type: 'step', step })} />{/each}
  {#if steps.includes('tryDemo')}<p class="muted small">The demo runs a real fan-out on a small project in a temp folder. Its model is scripted, so it needs no key.</p>{/if}
</div>

<style>
  div { gap: 10px; width: 100%; max-width: 320px; margin-inline: auto; padding: 4px 8px; }
</style>
