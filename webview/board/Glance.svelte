<!-- @component What a running child last said and has edited, or how its answer begins. -->
<script lang="ts">
  import { agentOf, type Job } from '../../extension/protocol/state';
  import { listText } from '../../extension/protocol/wording';
  import Note from '../controls/Note.svelte';
  import { followDraft, needMessages } from '../interest.svelte';
  import { panel } from '../panel.svelte';
  import { answerGist, editedFiles, lastReplyAt, latestWords } from './glance';

  const { job }: { job: Job } = $props();
  const agent = $derived(agentOf(panel.run, job.id));
  const running = $derived(job.status.is === 'running');
  const words = $derived((running ? latestWords : answerGist)(agent, job.attemptFrom));
  const edited = $derived(running ? editedFiles(agent, job.attemptFrom) : []);

  followDraft(() => (running ? job.id : undefined), 'sentences');
  needMessages(() => agent, () => (running ? job.attemptFrom : lastReplyAt(agent, job.attemptFrom)));
</script>

<!-- One line while it changes, so that the cards below stay where they are. -->
{#if words}<p class={['words muted small', running && 'clip']} title={words}>{words}</p>{/if}
{#if edited.length}<Note icon="edit" tone="muted" text="Edited {listText(edited, 3)}" />{/if}

<style>
  .words { padding-left: 6px; border-left: 2px solid var(--line); }
</style>
