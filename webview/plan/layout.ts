// Loaded only for a plan that has dependencies.
import { graphlib, layout } from '@dagrejs/dagre';
import { shorten } from '../../extension/protocol/wording';

export const NODE_HEIGHT = 20;

export interface Drawing {
  width: number;
  height: number;
  /** By their centres. */
  nodes: { label: string; text: string; x: number; y: number; width: number }[];
  /** SVG paths. */
  edges: string[];
}

/** Left to right, each child after those that it waits for. */
export function draw(edges: [from: string, to: string][]): Drawing {
  const labels = [...new Set(edges.flat())];
  const nodes = labels.map((label) => ({ label, text: shorten(label, 14), x: 0, y: 0, width: Math.min(label.length, 14) * 6.8 + 14, height: NODE_HEIGHT }));
  const lines = edges.map(() => ({ points: [] as { x: number; y: number }[] }));
  const whole = { rankdir: 'LR' as const, nodesep: 6, edgesep: 6, ranksep: 26, marginx: 1, marginy: 1, width: 0, height: 0 };
  const graph = new graphlib.Graph().setGraph(whole);
  // A label such as `constructor` is no safe key for the library's objects.
  const key = (label: string) => `n${labels.indexOf(label)}`;
  for (const node of nodes) graph.setNode(key(node.label), node);
  edges.forEach(([from, to], index) => graph.setEdge(key(from), key(to), lines[index]));
  layout(graph);
  return { width: whole.width, height: whole.height, nodes, edges: lines.map(({ points }) => `M${points.map(({ x, y }) => `${x} ${y}`).join('L')}`) };
}
