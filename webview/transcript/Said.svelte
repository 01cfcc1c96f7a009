<!-- @component A message to an agent: from the user, from a peer, from its parent or, discreetly, from the host. -->
<script lang="ts">
  import type { UserMessage } from '../../extension/protocol/messages';
  import { oneLine } from '../../extension/protocol/wording';
  import Block from '../controls/Block.svelte';
  import Fold from '../controls/Fold.svelte';

  /** Longer messages are folded. */
  const LONG = 1500;

  const { message }: { message: UserMessage } = $props();
  const text = $derived(message.typed ?? message.text);
  const sender = $derived({ user: 'You', peer: `From ${message.sender}`, parent: 'Parent', host: 'Fanout' }[message.from]);
</script>

{#if message.from === 'user' && text.length <= LONG}
  <p class="said text"><span class="spoken">You: </span>{text}</p>
{:else if message.from === 'peer' && text.length <= LONG}
  <p class="peer text"><span class="muted small">From {message.sender}</span><br />{text}</p>
{:else}
  <Fold label="{sender}: {oneLine(text, 120)}"><Block {text} /></Fold>
{/if}

<style>
  .said {
    align-self: flex-end;
    max-width: 92%;
    padding: 6px 10px;
    border: 1px solid var(--vscode-contrastBorder, transparent);
    border-radius: 8px;
    background: var(--vscode-chat-requestBubbleBackground, var(--inset));
  }
  .peer { padding-left: 8px; border-left: 2px solid var(--vscode-textBlockQuote-border); }
</style>
