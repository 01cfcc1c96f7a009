import { parse } from 'yaml';
import * as z from 'zod';
import builder from '../../media/seats/builder.md';
import explorer from '../../media/seats/explorer.md';
import lead from '../../media/seats/lead.md';

const FrontMatter = z.object({
  description: z.string(),
  steps: z.number().default(Infinity),
  tools: z.array(z.string()),
  delegates: z.array(z.string()).default([]),
});

/** A role. `tools` and `delegates` are allow-lists. */
export type Seat = z.infer<typeof FrontMatter> & { name: string; prompt: string };

export class Seats {
  private readonly all = new Map(Object.entries({ lead, builder, explorer }).map(([name, text]) => [name, parseSeat(name, text)]));

  get(name: string): Seat {
    const seat = this.all.get(name);
    if (!seat) throw new Error(`There is no seat named ${name}.`);
    return seat;
  }
}

export const canWrite = (seat: Seat): boolean => seat.tools.some((tool) => tool === 'write_file' || tool === 'edit_file');

function parseSeat(name: string, text: string): Seat {
  const [, head = '', body = ''] = /^---\n(.*?)\n---\n(.*)$/s.exec(text) ?? [];
  return { ...FrontMatter.parse(parse(head)), name, prompt: body.trim() };
}
