<!-- @component The repository's stored runs. -->
<script lang="ts">
  import type { Command } from '../../extension/protocol/commands';
  import type { PastRun } from '../../extension/protocol/panel';
  import { oneLine, plural } from '../../extension/protocol/wording';
  import Button from '../controls/Button.svelte';
  import Icon from '../controls/Icon.svelte';
  import Paged from '../controls/Paged.svelte';
  import { turnLooks } from '../frame/turn-looks';
  import Welcome from '../frame/Welcome.svelte';
  import { look, panel, send } from '../panel.svelte';

  /** The list is read again whenever this changes. */
  const version = $derived(panel.setup && !panel.setup.obstacle && `${panel.run.run} ${panel.run.turn?.status.is}`);
  $effect(() => {
    if (version) void look({ type: 'runs' });
  });

  const facts = ({ status, jobs, unlanded, run }: PastRun) =>
    [status, plural(jobs, 'job'), unlanded && `${unlanded} not landed`, run === panel.run.run && 'current'].filter(Boolean).join(' · ');

  async function show(command: Command) {
    if (await send(command)) panel.tab = 'lead';
  }
</script>

{#if panel.setup?.obstacle || panel.runs?.length === 0}
  <Welcome text="No runs in this repository yet." />
{:else}
  <Paged items={panel.runs ?? []} key={({ run }) => run}>
    {#snippet row(past)}
      {const brief = $derived(oneLine(past.brief, 120))}
      <article class="card stack" aria-label={brief}>
        <div class="line"><Icon {...turnLooks[past.status]} /><h3 class="grow">{brief}</h3></div>
        <p class="muted small">{new Date(past.startedAt).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })}<br />{facts(past)}</p>
        {#if past.status !== 'running'}
          <div class="buttons">
            <Button label="Open" onpress={() => show({ type: 'open', run: past.run })} />
            {#if past.status !== 'answered'}<Button label="Resume" onpress={() => show({ type: 'resume', run: past.run })} />{/if}
          </div>
        {/if}
      </article>
    {/snippet}
  </Paged>
{/if}
