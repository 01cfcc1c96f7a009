<!-- @component One agent's conversation. Only its tail is rendered until the reader asks for more. -->
<script lang="ts">
  import { stepStart } from '../../extension/protocol/excerpts';
  import { type Agent, LEAD } from '../../extension/protocol/state';
  import { activityText, oneLine } from '../../extension/protocol/wording';
  import { now } from '../clock';
  import { filling } from '../controls/filling.svelte';
  import Fold from '../controls/Fold.svelte';
  import { type Look, spinner } from '../controls/look';
  import Note from '../controls/Note.svelte';
  import { followDraft, needMessages } from '../interest.svelte';
  import { panel } from '../panel.svelte';
  import { entriesOf } from './entries';
  import Markdown from './Markdown.svelte';
  import Said from './Said.svelte';
  import Streaming from './Streaming.svelte';
  import ToolCall from './ToolCall.svelte';

  const PAGE = 30;
  const levels: Record<string, Look> = { info: { icon: 'info', tone: 'muted' }, warning: { icon: 'warning', tone: 'warn' }, error: { icon: 'error', tone: 'bad' } };

  const { agent }: { agent: Agent } = $props();
  /** Set once the reader has gone back, so that new messages do not take away what they are reading. */
  let pinned = $state<number>();
  /** A forked child's first messages are its parent's. */
  const own = $derived(panel.run.jobs[agent.id]?.ownFrom ?? 0);
  const start = $derived(Math.max(own, stepStart(agent.messages, pinned ?? agent.messages.length - PAGE)));
  const entries = $derived(entriesOf(agent.messages, agent.id === LEAD ? panel.run.notices : [], start));

  const list = filling(() => entries.length, 5);
  /** Only the first page fills in. What comes later shows at once. */
  let filled = $state(false);
  $effect(() => void (filled ||= list.shown >= entries.length));

  followDraft(() => agent.id, 'words');
  // A page ahead, so that going back shows it at once.
  needMessages(() => agent, () => Math.max(own, start - PAGE));
</script>

{#if start > own}
  <button class="link small" onclick={() => (pinned = start - PAGE)}>Show earlier ({start - own})</button>
{:else if own}
  <Note icon="repo-forked" tone="muted" text="It began with its parent's conversation." />
{/if}
{#each entries.slice(0, filled ? undefined : list.shown) as entry (entry.key)}
  {#if entry.is === 'notice'}
    <Note icon="info" {...levels[entry.notice.level]} text={entry.notice.text} />
  {:else if entry.is === 'user'}
    <Said message={entry.message} />
  {:else if entry.is === 'call'}
    <ToolCall {agent} call={entry.call} result={entry.result} />
  {:else if entry.is === 'cut'}
    <Note icon="warning" tone="warn" text={entry.finish === 'length' ? 'The reply was cut off at the length limit.' : 'The model refused to answer.'} />
  {:else if entry.is === 'reasoning'}
    <Fold label="Reasoning"><p class="text muted small">{entry.text}</p></Fold>
  {:else}
    <Markdown agent={agent.id} text={entry.text} />
  {/if}
{/each}
{#if agent.draft.reasoning}<Fold label="Reasoning"><p class="text muted small">{agent.draft.reasoning}</p></Fold>{/if}
{#if agent.draft.text}<Streaming agent={agent.id} text={agent.draft.text} />{/if}
<!-- A child's activity is on its card, which follows its transcript. -->
{#if agent.activity && agent.id === LEAD && agent.activity.is !== 'asking'}<Note {...spinner} text={activityText(agent.activity, now())} />{/if}
{#each agent.inbox as message, index (index)}
  {#if message.from === 'user'}<Note icon="mail" tone="muted" text="Queued: {oneLine(message.typed ?? message.text, 200)}" />
  {:else if message.from === 'peer'}<Note icon="mail" tone="muted" text="Unread, from {message.sender}: {oneLine(message.typed ?? message.text, 200)}" />{/if}
{/each}
