<!-- @component The standing team. An idle member shows only here, as it has nothing in any column. -->
<script lang="ts">
  import { jobOf, type RunState } from '../../extension/protocol/state';
  import { oneLine, statusText } from '../../extension/protocol/wording';
  import Button from '../controls/Button.svelte';
  import Icon from '../controls/Icon.svelte';
  import { panel, send, showSession } from '../panel.svelte';
  import { lookOf } from './columns';

  const { team }: { team: NonNullable<RunState['team']> } = $props();
</script>

<section class="card stack" aria-label="Team {team.name}">
  <div class="line">
    <Icon icon="organization" />
    <h2 class="clip">{team.name}</h2>
    <span class="muted small clip grow">{team.keep ? 'kept when its cards end' : 'closes when its cards end'}</span>
  </div>
  <div class="members">
    {#each team.members.map((id) => jobOf(panel.run, id)) as job (job.id)}
      <button class="line small" title="Show the session of {job.spec.label}" onclick={() => showSession(job.id)}>
        <Icon {...lookOf(panel.run, job)} /><span class="clip">{job.spec.label}</span> <span class="muted clip grow">{oneLine(statusText(job), 40)}</span>
      </button>
    {/each}
  </div>
  <div class="buttons">
    <Button label={team.keep ? 'Stop Keeping' : 'Keep Team'} onpress={() => send({ type: 'keepTeam', keep: !team.keep })} />
    <Button label="Close Team" onpress={() => send({ type: 'closeTeam' })} />
  </div>
</section>

<style>
  .members { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(200px, 100%), 1fr)); gap: 2px 12px; }
  button:hover .clip:not(.muted) { text-decoration: underline; }
</style>
