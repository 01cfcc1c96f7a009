<!-- @component Pieces of time along a period. Each kind has a shape of its own as well as a colour. -->
<script lang="ts">
  import type { Period, Piece } from './lanes';

  const { pieces, period }: { pieces: Piece[]; period: Period } = $props();
  const shapes = { thinking: [[1, 12]], tools: [[4, 6]], waiting: [[6.5, 1]], merging: [[1, 3], [10, 3]] };

  function pathOf(is: Piece['is']): string {
    const scale = 1000 / Math.max(1, period.to - period.from);
    return pieces.filter((piece) => piece.is === is).flatMap(({ from, to }) => {
      const width = Math.max(2, (to - from) * scale).toFixed(1);
      return shapes[is].map(([top, height]) => `M${((from - period.from) * scale).toFixed(1)} ${top}h${width}v${height}h-${width}z`);
    }).join('');
  }
</script>

<svg viewBox="0 0 1000 14" preserveAspectRatio="none" aria-hidden="true">
  <path class="waiting" d={pathOf('waiting')} /><path class="thinking" d={pathOf('thinking')} /><path class="tools" d={pathOf('tools')} /><path class="merging" d={pathOf('merging')} />
</svg>

<style>
  svg { display: block; width: 100%; height: 14px; }
  .thinking { fill: var(--vscode-charts-blue); }
  .tools { fill: var(--vscode-charts-green); }
  .waiting { fill: var(--muted); }
  .merging { fill: var(--vscode-charts-purple); }
</style>
