<!-- @component A card of the repository's shared board. -->
<script lang="ts">
  import { blockersOf, isOpen } from '../../extension/protocol/card-state';
  import type { Card } from '../../extension/protocol/cards';
  import { listText, oneLine } from '../../extension/protocol/wording';
  import Button from '../controls/Button.svelte';
  import Icon from '../controls/Icon.svelte';
  import { panel, send } from '../panel.svelte';
  import CardForm from './CardForm.svelte';
  import { placeOfCard } from './columns';

  const { card }: { card: Card } = $props();
  const { id, subject, description, status, owner } = $derived(card);
  const { icon, tone } = $derived(placeOfCard(card, panel.run.cards));
  const blockers = $derived(status === 'pending' ? blockersOf(card, panel.run.cards) : []);
  const standing = $derived(blockers.length ? `waiting for ${listText(blockers.map((blocker) => `#${blocker}`))}` : status === 'pending' ? 'ready' : status.replace('_', ' '));
  let editing = $state(false);
</script>

{#if editing}
  <CardForm {card} onclose={() => (editing = false)} />
{:else}
  <article class="card stack" aria-label="#{id} {subject}">
    <div class="line">
      <Icon {icon} {tone} />
      <h3 class="grow"><span class="muted">#{id}</span> {oneLine(subject, 160)}</h3>
      {#if status === 'failed' || (isOpen(card) && status !== 'landing')}
        <Button label="Edit Card" icon="edit" onpress={() => (editing = true)} />
        <Button label="Cancel Card" icon="close" onpress={() => send({ type: 'cancelCard', id })} />
      {/if}
    </div>
    {#if description}<p>{oneLine(description, 200)}</p>{/if}
    <p class="small">{standing}{#if owner}<span class="muted">&nbsp;· {owner}</span>{/if}</p>
  </article>
{/if}

<style>
  article { gap: 3px; }
  h3 span { font-weight: 400; }
</style>
