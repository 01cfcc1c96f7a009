<!-- @component The oldest unanswered question of the whole tree. -->
<script lang="ts">
  import type { Answer, Question } from '../../extension/protocol/questions';
  import { nameOf } from '../../extension/protocol/state';
  import Button from '../controls/Button.svelte';
  import Icon from '../controls/Icon.svelte';
  import TextArea from '../controls/TextArea.svelte';
  import { panel, send } from '../panel.svelte';

  const choices: Record<Question['kind'], [yes: string, no: string]> = {
    plan: ['Approve', 'Decline'],
    command: ['Allow', 'Deny'],
    network: ['Allow', 'Deny'],
    outside: ['Allow', 'Deny'],
    sensitive: ['Allow', 'Deny'],
    'red-base': ['Land Anyway', 'Hold'],
    budget: ['Raise Budget', 'Pause'],
    nudge: ['Send Now', 'Cancel'],
  };

  const { question }: { question: Question } = $props();
  const [yes, no] = $derived(choices[question.kind]);
  const waiting = $derived(panel.run.questions.length - 1);
  const takesComment = $derived(!['red-base', 'budget', 'nudge'].includes(question.kind));
  /** These two tabs show a plan as cards. */
  const detail = $derived(question.kind === 'plan' && (panel.tab === 'lead' || panel.tab === 'board') ? '' : question.detail);
  let comment = $state('');

  const answer = (choice: Answer['choice']) =>
    send({ type: 'answer', id: question.id, answer: { choice, comment: (choice === 'no' && comment.trim()) || undefined } });
</script>

<section class="card stack" aria-label="Approval">
  <div class="line small">
    <Icon icon="question" tone="warn" />
    <span class="clip grow"><b>{nameOf(panel.run, question.agent)}</b> needs you</span>
    {#if waiting}<span class="muted">{waiting} more waiting</span>{/if}
  </div>
  <h2>{question.title}</h2>
  {#if detail}<pre>{detail}</pre>{/if}
  {#if question.remember}<p class="muted small">Always Allow covers, in this repository: {question.remember.join(', ')}</p>{/if}
  {#if takesComment}<TextArea bind:value={comment} label="Comment, sent if you {no.toLowerCase()}" />{/if}
  <div class="buttons">
    <Button label={yes} primary onpress={() => answer('yes')} />
    {#if question.remember}<Button label="Always Allow" onpress={() => answer('always')} />{/if}
    <Button label={no} onpress={() => answer('no')} />
  </div>
</section>

<style>
  section { max-height: 55vh; border-color: var(--vscode-contrastBorder, var(--vscode-inputValidation-warningBorder)); overflow-y: auto; }
  section > :global(*) { flex: none; }
  pre { max-height: 22vh; }
</style>
