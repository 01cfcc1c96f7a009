<!-- @component Adds a card to the shared board, or edits one. Only what the user changed is sent, as members change cards too. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { Card } from '../../extension/protocol/cards';
  import { nameOf } from '../../extension/protocol/state';
  import Button from '../controls/Button.svelte';
  import Field from '../controls/Field.svelte';
  import Note from '../controls/Note.svelte';
  import Select from '../controls/Select.svelte';
  import { panel, send } from '../panel.svelte';

  const { card, onclose }: { card?: Card; onclose: () => void } = $props();
  const first = untrack(() => ({ subject: card?.subject ?? '', description: card?.description ?? '', owner: card?.owner ?? '', after: card?.blockedBy.join(', ') ?? '' }));
  const form = $state({ ...first });
  const owners = $derived([...new Set([...(panel.run.team?.members ?? []).map((id) => nameOf(panel.run, id)), first.owner])].filter(Boolean));
  const numbered = $derived(/^[\d\s,#]*$/.test(form.after));

  async function save() {
    const changed = (name: keyof typeof first) => (form[name] === first[name] ? undefined : form[name]);
    const fields = { description: changed('description'), owner: changed('owner'), blockedBy: changed('after')?.split(/\D+/).filter(Boolean).map(Number) };
    if (await send(card ? { type: 'editCard', id: card.id, subject: changed('subject'), ...fields } : { type: 'addCard', subject: form.subject, ...fields })) onclose();
  }
</script>

<div class="card stack" role="group" aria-label={card ? `Edit #${card.id}` : 'New card'}>
  <Field label="Subject" bind:value={form.subject} focused />
  <Field label="Description" bind:value={form.description} lines />
  {#if owners.length}<Select label="Owner" value={form.owner} options={[['', 'Anyone'], ...owners.map((name): [string, string] => [name, name])]} onpick={(owner) => (form.owner = owner)} />{/if}
  <Field label="Blocked by" bind:value={form.after} placeholder="Card numbers: 1, 2" />
  {#if !numbered}<Note icon="error" tone="bad" text="Name cards by their numbers." />{/if}
  <div class="buttons">
    <Button label="Save" primary disabled={!form.subject.trim() || !numbered} onpress={save} />
    <Button label="Cancel" onpress={onclose} />
  </div>
</div>

<style>
  .card { max-width: 480px; }
</style>
