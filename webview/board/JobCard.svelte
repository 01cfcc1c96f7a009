<script lang="ts">
  import { tick } from 'svelte';
  import { changedFiles, isLive, type Job, nameOf } from '../../extension/protocol/state';
  import { durationText, listText, usageText } from '../../extension/protocol/wording';
  import { now } from '../clock';
  import Block from '../controls/Block.svelte';
  import Button from '../controls/Button.svelte';
  import Fold from '../controls/Fold.svelte';
  import Note from '../controls/Note.svelte';
  import TextArea from '../controls/TextArea.svelte';
  import { draftOf, panel, send } from '../panel.svelte';
  import Actions from './Actions.svelte';
  import { actionsOf, filesOf } from './actions';
  import Files from './Files.svelte';
  import Glance from './Glance.svelte';
  import Spec from './Spec.svelte';
  import Status from './Status.svelte';
  import Title from './Title.svelte';
  import Whereabouts from './Whereabouts.svelte';

  /** `glance` is for a card that is not beside its transcript. */
  const { job, glance = false }: { job: Job; glance?: boolean } = $props();
  const { id, spec, status } = $derived(job);
  const staged = $derived(status.is === 'staged');
  const takesComment = $derived(staged || (status.is === 'held' && !job.replacedBy));
  const actions = $derived(actionsOf(job));
  const buttons = $derived(actions.filter(({ icon }) => !icon));
  const files = $derived(staged ? filesOf(panel.run.landings.filter(({ agent, to }) => agent === id && to === 'stage')) : changedFiles(job));

  const spent = $derived.by(() => {
    const usage = panel.run.agents[id]?.usage;
    const end = job.endedAt ?? (panel.run.turn?.status.is === 'interrupted' ? undefined : now());
    return [job.startedAt && end && durationText(end - job.startedAt), usage?.requests && usageText(usage)].filter(Boolean).join(' · ');
  });

  let commenting = $state(false);
  const comment = $derived(draftOf(`comment ${id}`));
  let box = $state<TextArea>();

  async function toggleComment() {
    commenting = !commenting;
    await tick();
    box?.focus();
  }

  async function sendComment() {
    const [draft, text] = [comment, comment.text];
    if (!text.trim() || !(await send({ type: 'comment', job: id, text }))) return;
    commenting = false;
    draft.text = '';
  }
</script>

<article class="card stack" aria-label={spec.label}>
  <Title {job}><Actions actions={actions.filter(({ icon }) => icon)} /></Title>
  {#if spec.description}<p>{spec.description}</p>{/if}
  {#if status.is === 'planned'}<Spec {spec} />{:else}<Status {job} />{/if}
  {#if glance && (status.is === 'running' || status.is === 'answered')}<Glance {job} />{/if}
  <Whereabouts {job} />
  {#if spent}<p class="muted small">{spent}</p>{/if}
  {#if job.overlaps.length && isLive(job)}
    <Note icon="warning" tone="warn" text="Overlaps: {listText(job.overlaps.map((overlap) => `${overlap.path} with ${nameOf(panel.run, overlap.job)}`), 3)}" />
  {/if}
  {#if job.work?.ignored.length}<Note icon="warning" tone="warn" text="Ignored by git, so not landed: {listText(job.work.ignored)}" />{/if}
  {#if files.length}<Files agent={id} {files} {staged} />{/if}
  {#if status.is === 'held' && status.evidence}<Fold label="Evidence"><Block text={status.evidence} /></Fold>{/if}
  {#if buttons.length}
    <div class="buttons">
      <Actions actions={buttons} />
      {#if takesComment}<Button label="Comment" onpress={toggleComment} />{/if}
    </div>
  {/if}
  {#if takesComment && commenting}
    <TextArea bind:this={box} bind:value={comment.text} label="What should {spec.label} change?" onsubmit={sendComment} onescape={toggleComment} />
    <div class="buttons"><Button label="Send Back" disabled={!comment.text.trim()} onpress={sendComment} /></div>
  {/if}
</article>

<style>
  /* A change to one card does not have the others laid out or painted again. */
  article { gap: 3px; contain: content; }
  .buttons { margin-block: 3px 1px; }
</style>
