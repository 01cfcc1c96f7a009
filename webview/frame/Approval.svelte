<!-- @component The oldest unanswered question of the whole tree. -->
<script lang="ts">
  import type { Answer, Question } from '../../extension/protocol/questions';
  import { LEAD, nameOf } from '../../extension/protocol/state';
  import { listText, plural } from '../../extension/protocol/wording';
  import Block from '../controls/Block.svelte';
  import Button from '../controls/Button.svelte';
  import Icon from '../controls/Icon.svelte';
  import TextArea from '../controls/TextArea.svelte';
  import { draftOf, panel, send } from '../panel.svelte';
  import Markdown from '../transcript/Markdown.svelte';

  const permission = { yes: 'Allow', no: 'Deny', box: 'Comment, sent if you deny' };
  const words: Record<Question['kind'], { yes: string; no: string; box?: string }> = {
    ask: { yes: 'Answer', no: 'Skip', box: 'Your answer' },
    approach: { yes: 'Approve', no: 'Dismiss', box: 'Comments on the plan' },
    plan: { yes: 'Approve', no: 'Decline', box: 'Comment, sent if you decline' },
    mcp: permission,
    agent: { yes: 'Allow', no: 'Deny' },
    'agent-call': permission,
    web: permission,
    command: permission,
    network: permission,
    outside: permission,
    sensitive: permission,
    'red-base': { yes: 'Land Anyway', no: 'Hold' },
    budget: { yes: 'Raise Budget', no: 'Pause' },
    nudge: { yes: 'Send Now', no: 'Cancel' },
  };

  const { question }: { question: Question } = $props();
  const { id, kind, agent, dispatch } = $derived(question);
  const { yes, no, box } = $derived(words[kind]);
  const waiting = $derived(panel.run.questions.length - 1);
  const draft = $derived(draftOf(`question ${id}`));
  const comment = $derived(draft.text.trim());
  const specs = $derived(dispatch === undefined ? undefined : panel.edited[dispatch]);
  const unsaved = $derived(!!panel.editing && panel.editing.dispatch === dispatch);
  const title = $derived(specs ? `Start ${plural(specs.length, 'child', 'children')}, as you edited the plan: ${listText(specs.map(({ label }) => label))}?` : question.title);
  /** These two tabs show a plan as cards. */
  const detail = $derived(kind === 'plan' && (specs || panel.tab === 'lead' || panel.tab === 'board') ? '' : question.detail);

  async function answer(given: Answer) {
    const [sent, asker] = [draft, agent];
    if (!(await send({ type: 'answer', id, answer: given }))) return;
    sent.text = '';
    if (asker === LEAD) panel.saidToLead += 1;
    // The button that had the focus has gone.
    if (document.activeElement === document.body) panel.focusWanted = document.hasFocus() && (panel.tab === 'lead' || panel.tab === 'board');
  }

  const agree = () => answer(kind === 'ask' ? { choice: 'yes', comment } : { choice: 'yes', specs });
  const refuse = () => answer({ choice: 'no', comment: (kind !== 'ask' && kind !== 'approach' && comment) || undefined });
</script>

<section class="card stack" aria-label="Approval">
  <div class="line small">
    <Icon icon="question" tone="warn" />
    <span class="clip grow"><b>{nameOf(panel.run, agent)}</b> needs you</span>
    {#if waiting}<span class="muted">{waiting} more waiting</span>{/if}
  </div>
  <h2>{title}</h2>
  {#if kind === 'approach'}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (it can scroll) -->
    <div class="plan" role="group" aria-label="The plan" tabindex="0"><Markdown {agent} text={detail} /></div>
  {:else if detail}
    <Block text={detail} />
  {/if}
  {#each question.options ?? [] as option, index (index)}<button class="option" onclick={() => answer({ choice: 'yes', comment: option })}>{option}</button>{/each}
  {#if question.remember}<p class="muted small">Always Allow covers, in this repository: {question.remember.join(', ')}</p>{/if}
  {#if unsaved}
    <p class="muted small">Save or cancel the child that you are editing on the Lead tab.</p>
  {:else if box}
    <TextArea bind:value={draft.text} label={box} onsubmit={kind === 'ask' ? () => comment && agree() : undefined} />
  {/if}
  <div class="buttons">
    <Button label={yes} primary disabled={unsaved || (kind === 'ask' && !comment)} onpress={agree} />
    {#if kind === 'approach'}<Button label="Send Back" disabled={!comment} onpress={() => answer({ choice: 'no', comment })} />{/if}
    {#if question.remember}<Button label="Always Allow" onpress={() => answer({ choice: 'always' })} />{/if}
    <Button label={no} onpress={refuse} />
    {#if dispatch !== undefined && panel.tab !== 'lead'}<button class="link small" onclick={() => (panel.tab = 'lead')}>Edit the plan</button>{/if}
  </div>
</section>

<style>
  section { max-height: 62vh; border-color: var(--vscode-contrastBorder, var(--vscode-inputValidation-warningBorder)); overflow-y: auto; }
  section > :global(*) { flex: none; }
  section > :global(pre) { max-height: 22vh; }
  section > .plan { flex: 0 1 auto; min-height: 36px; padding-block: 6px; border-block: 1px solid var(--line); overflow-y: auto; }
  .option { padding: 3px 7px; border: 1px solid var(--line); border-radius: 4px; }
  .option:hover { background: var(--vscode-list-hoverBackground); }
</style>
