import { responseOf } from '../transport';

interface ItemEvent {
  output_index?: number;
  item_id?: string;
  item?: { id?: string };
}

const ABOUT_REASONING = /^data:.*"type":\s*"(response\.)?reasoning/;

/**
 * Some gateways, such as Copilot's, give an item of a Responses stream a new id in every event, and the SDK
 * fails on a reasoning item that it cannot find again. Each keeps the first id seen at its place in the output.
 */
export function withSteadyIds(response: Response): Response {
  const ids = new Map<number, string>();
  const steady = (line: string): string => {
    const event = ABOUT_REASONING.test(line) ? parse(line.slice('data:'.length)) : undefined;
    const id = event?.item_id ?? event?.item?.id;
    if (!id || event?.output_index === undefined) return line;
    const first = ids.get(event.output_index) ?? id;
    ids.set(event.output_index, first);
    return first === id ? line : `data: ${JSON.stringify(event.item ? { ...event, item: { ...event.item, id: first } } : { ...event, item_id: first })}`;
  };

  const decoder = new TextDecoder();
  let rest = '';
  return responseOf(response.body?.pipeThrough(new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      const lines = (rest + decoder.decode(chunk, { stream: true })).split('\n');
      rest = lines.pop() ?? '';
      controller.enqueue(Buffer.from(lines.map((line) => `${steady(line)}\n`).join('')));
    },
    flush: (controller) => controller.enqueue(Buffer.from(rest)),
  })));
}

/** What is not JSON is left for the SDK to report. */
function parse(text: string): ItemEvent | undefined {
  try {
    return JSON.parse(text) as ItemEvent;
  } catch {
    return undefined;
  }
}
