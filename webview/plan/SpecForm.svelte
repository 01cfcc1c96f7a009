<!-- @component One child of a plan, while the user edits it. The host checks the plan when it is approved. -->
<script lang="ts">
  import type { Spec } from '../../extension/protocol/jobs';
  import Button from '../controls/Button.svelte';
  import Field from '../controls/Field.svelte';
  import Note from '../controls/Note.svelte';
  import Select from '../controls/Select.svelte';
  import { panel } from '../panel.svelte';
  import { splitList } from './edits';

  interface Props { spec: Spec; isNew: boolean; taken: string[]; onclose: (saved?: Spec) => void }

  let { spec = $bindable(), isNew, taken, onclose }: Props = $props();
  const { seats = [], models = [] } = $derived(panel.catalogue ?? { seats: [], models: [] });
  const choices = (current: string | undefined, offered: string[]) => [...new Set([...offered, ...(current ? [current] : [])])];
  const clash = $derived(isNew && taken.includes(spec.label.trim()));
  let files = $derived(spec.files.join(', '));
  let after = $derived(spec.dependsOn.join(', '));

  /** The model was the old seat's, so the preset chooses again. */
  function pickSeat(seat: string) {
    Object.assign(spec, { seat, readOnly: !seats.find(({ name }) => name === seat)?.writes, model: undefined });
  }

  const save = () => onclose({ ...$state.snapshot(spec), label: spec.label.trim(), files: spec.readOnly ? [] : splitList(files), dependsOn: splitList(after) });
</script>

<div class="card stack" role="group" aria-label={isNew ? 'New child' : `Edit ${spec.label}`}>
  {#if isNew}<Field label="Label" bind:value={spec.label} focused />{:else}<h3>{spec.label}</h3>{/if}
  {#if clash}<Note icon="error" tone="bad" text="Another child has this label." />{/if}
  <Field label="Prompt" bind:value={spec.prompt} lines focused={!isNew} />
  <Select label="Seat" value={spec.seat} options={choices(spec.seat, seats.map(({ name }) => name)).map((name) => [name, name])} onpick={pickSeat} />
  <Select
    label="Model"
    value={spec.model ?? ''}
    options={[['', "The preset's"], ...choices(spec.model, models).map((name): [string, string] => [name, name.replace(/^[^/]*\//, '')])]}
    onpick={(model) => (spec.model = model || undefined)}
  />
  {#if !spec.readOnly}<Field label="Files" bind:value={files} placeholder="Any, or globs: src/**, README.md" />{/if}
  <Field label="After" bind:value={after} placeholder="Labels of other children" />
  <div class="buttons">
    <Button label="Save" primary disabled={clash || !spec.label.trim() || !spec.prompt.trim()} onpress={save} />
    <Button label="Cancel" onpress={() => onclose()} />
  </div>
</div>
