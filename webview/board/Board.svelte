<!-- @component The job board: stacked in a side bar, columns where there is room. -->
<script lang="ts">
  import { jobOf, LEAD } from '../../extension/protocol/state';
  import Button from '../controls/Button.svelte';
  import Later from '../controls/Later.svelte';
  import Paged from '../controls/Paged.svelte';
  import Outcome from '../frame/Outcome.svelte';
  import Spending from '../frame/Spending.svelte';
  import Welcome from '../frame/Welcome.svelte';
  import { ask, look, panel, send } from '../panel.svelte';
  import { survey } from '../survey.svelte';
  import CardForm from './CardForm.svelte';
  import { cardColumnsOf, type ColumnName, columnNames, columnsOf } from './columns';
  import JobCard from './JobCard.svelte';
  import LeadCard from './LeadCard.svelte';
  import SharedCard from './SharedCard.svelte';
  import Team from './Team.svelte';

  const { landings, team } = $derived(panel.run);
  const columns = $derived(columnsOf(survey()));
  const cards = $derived(cardColumnsOf(panel.run));
  const usable = $derived(!panel.setup?.obstacle);
  const own = $derived(landings.filter(({ agent }) => agent === LEAD));
  const ownIn = (name: ColumnName) => own.filter(({ to }) => name === (to === 'stage' ? 'Needs you' : 'Done'));
  const empty = $derived(!panel.run.dispatches.length && !own.length && columnNames.every((name) => !cards[name].length));
  let adding = $state(false);

  $effect(() => {
    if (usable) void look({ type: 'cards' });
  });
</script>

{#if usable}
  <div class="line">
    <div class="grow"><Spending /></div>
    <Button label="Add Card" icon="add" onpress={() => (adding = true)} />
  </div>
{/if}
{#if landings.length}
  <div class="buttons" role="group" aria-label="The whole run">
    {#if landings.some(({ to }) => to === 'stage')}<Button label="Accept All" primary onpress={() => send({ type: 'accept' })} />{/if}
    <Button label="Review Changes" onpress={() => ask({ type: 'diff' })} />
    {#if landings.some(({ to }) => to === 'checkout')}<Button label="Undo Run" onpress={() => send({ type: 'undo', all: true })} />{/if}
  </div>
{/if}
{#if adding}<CardForm onclose={() => (adding = false)} />{/if}
{#if empty}
  <Welcome text="No jobs yet. Each child that the lead starts gets a card here." />
{:else}
  {#if team}<Team {team} />{/if}
  <Outcome />
  <Later>
    <div class="columns">
      {#each columnNames as name (name)}
        {const edits = $derived(ownIn(name))}
        {const count = $derived(columns[name].length + cards[name].length + (edits.length ? 1 : 0))}
        <section class={['stack', !count && 'empty']} aria-label={name}>
          <h2 class="buttons">{name} <span class="count">{count}</span></h2>
          {#if edits.length}<LeadCard landings={edits} />{/if}
          <Paged items={cards[name]} key={({ id }) => `${id}`} size={16}>
            {#snippet row(card)}<SharedCard {card} />{/snippet}
          </Paged>
          <Paged items={columns[name]} key={({ id }) => id} size={16}>
            {#snippet row({ id })}<JobCard job={jobOf(panel.run, id)} glance />{/snippet}
          </Paged>
        </section>
      {/each}
    </div>
  </Later>
{/if}

<style>
  .columns { display: flex; flex-direction: column; gap: 12px; }
  h2 { font-size: 11px; text-transform: uppercase; }
  .empty { display: none; }

  @media (min-width: 800px) {
    .columns { flex-direction: row; align-items: flex-start; overflow-x: auto; padding-bottom: 4px; }
    section { flex: 3 0 220px; }
    .empty { display: flex; flex: 1 0 96px; color: var(--muted); }
    h2 { padding-bottom: 4px; border-bottom: 1px solid var(--line); }
  }
</style>
