<!-- @component An agent's changed files. Each opens its diff and, while staged, can be accepted or rejected. -->
<script lang="ts">
  import type { FileChange } from '../../extension/protocol/jobs';
  import { changesText } from '../../extension/protocol/wording';
  import Button from '../controls/Button.svelte';
  import Fold from '../controls/Fold.svelte';
  import Icon from '../controls/Icon.svelte';
  import Paged from '../controls/Paged.svelte';
  import { ask, send } from '../panel.svelte';

  const { agent, files, staged }: { agent: string; files: FileChange[]; staged: boolean } = $props();
  const icons = { added: 'diff-added', modified: 'diff-modified', deleted: 'diff-removed' };
  let open = $derived(staged);
</script>

<Fold label={changesText(files)} bind:open>
  <Paged items={files} key={({ path }) => path}>
    {#snippet row({ path, change, added, removed })}
      <div class="line small">
        <Icon icon={icons[change]} tone="muted" />
        <button class="link clip grow" title={path} aria-label="{path}, {change}" onclick={() => ask({ type: 'diff', agent, path })}>{path}</button>
        <span class="muted">+{added} −{removed}</span>
        {#if staged}
          <Button label="Accept {path}" icon="check" onpress={() => send({ type: 'accept', job: agent, paths: [path] })} />
          <Button label="Reject {path}" icon="close" onpress={() => send({ type: 'reject', job: agent, paths: [path] })} />
        {/if}
      </div>
    {/snippet}
  </Paged>
</Fold>
