<!-- @component A message to an agent: from the user, from its parent or, discreetly, from the host. -->
<script lang="ts">
  import type { UserMessage } from '../../extension/protocol/messages';
  import { oneLine } from '../../extension/protocol/wording';
  import Fold from '../controls/Fold.svelte';

  const { message }: { message: UserMessage } = $props();
  const text = $derived(message.typed ?? message.text);
</script>

{#if message.from === 'user'}
  <p class="said text"><span class="spoken">You: </span>{text}</p>
{:else}
  <Fold label="{message.from === 'host' ? 'Fanout' : 'Parent'}: {oneLine(text, 120)}"><pre>{text}</pre></Fold>
{/if}

<style>
  .said {
    align-self: flex-end;
    max-width: 92%;
    max-height: 40vh;
    padding: 6px 10px;
    border: 1px solid var(--vscode-contrastBorder, transparent);
    border-radius: 8px;
    background: var(--vscode-chat-requestBubbleBackground, var(--inset));
    overflow-y: auto;
  }
</style>
