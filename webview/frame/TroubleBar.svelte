<!-- @component Why the host refused the last request. -->
<script lang="ts">
  import { stepTitles, type Trouble } from '../../extension/protocol/panel';
  import Button from '../controls/Button.svelte';
  import Icon from '../controls/Icon.svelte';
  import { ask, panel } from '../panel.svelte';

  const { message, step }: Trouble = $props();
</script>

<div class="card stack" role="alert">
  <div class="line">
    <Icon icon="error" tone="bad" />
    <p class="text grow">{message}</p>
    <Button label="Dismiss" icon="close" onpress={() => (panel.trouble = undefined)} />
  </div>
  {#if step}<div class="buttons"><Button label={stepTitles[step]} primary onpress={() => ask({ type: 'step', step })} /></div>{/if}
</div>

<style>
  .card { border-color: var(--vscode-inputValidation-errorBorder); }
  p { max-height: 25vh; overflow-y: auto; }
</style>
