<!-- @component A native select, which shows `value` until its owner changes that. `quiet` is for a toolbar. -->
<script lang="ts">
  interface Props { label: string; value: string; options: [value: string, title: string][]; quiet?: boolean; onpick: (value: string) => unknown }

  const { label, value, options, quiet = false, onpick }: Props = $props();

  async function onchange({ currentTarget: select }: { currentTarget: HTMLSelectElement }) {
    await onpick(select.value);
    select.value = value;
  }
</script>

<label class={['field', quiet && 'quiet']}>
  <span class={quiet ? 'spoken' : 'muted small'}>{label}</span>
  <select {value} title={label} aria-label={label} {onchange}>
    {#each options as [choice, title] (choice)}<option value={choice}>{title}</option>{/each}
  </select>
</label>

<style>
  select { width: 100%; height: 26px; padding: 0 3px; border: 1px solid var(--vscode-dropdown-border); border-radius: 2px; font: inherit; text-overflow: ellipsis; }
  select, option { background: var(--vscode-dropdown-background); color: var(--vscode-dropdown-foreground); }
  .quiet { position: relative; flex: none; }
  .quiet select { height: 22px; padding: 0; border-color: var(--vscode-contrastBorder, transparent); border-radius: 4px; background: none; color: var(--muted); cursor: pointer; field-sizing: content; }
  .quiet select:hover { background: var(--vscode-toolbar-hoverBackground); }
</style>
