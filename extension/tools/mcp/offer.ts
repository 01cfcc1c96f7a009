import { createHash } from 'node:crypto';

type Schema = Record<string, unknown>;

const LONGEST_NAME = 64;
const LONGEST_SERVER = 24;
/** References that refer to each other can multiply a schema beyond any window. */
const MOST_INLINED = 200;

/** OpenAI and Copilot refuse a request with more. */
export const MOST_TOOLS = 128;

const plain = (name: string): string => name.replace(/[^\w-]/g, '_');

/** A name that every provider accepts. One that is too long or `taken` ends in a hash of what it stands for. */
export function toolName(server: string, tool: string, taken: ReadonlySet<string>): string {
  const whole = `mcp__${plain(server)}__${plain(tool)}`;
  if (whole.length <= LONGEST_NAME && !taken.has(whole)) return whole;
  const hash = createHash('sha256').update(JSON.stringify([server, tool])).digest('hex').slice(0, 8);
  return `${`mcp__${plain(server).slice(0, LONGEST_SERVER)}__${plain(tool)}`.slice(0, LONGEST_NAME - hash.length - 1)}_${hash}`;
}

/** The last MCP tools, as many as must be left out for the rest to fit in a request. */
export function surplusOf<T extends { name: string }>(tools: T[]): T[] {
  return tools.length > MOST_TOOLS ? tools.filter(({ name }) => name.startsWith('mcp__')).slice(MOST_TOOLS - tools.length) : [];
}

const isSchema = (value: unknown): value is Schema => typeof value === 'object' && value !== null && !Array.isArray(value);
const fieldsOf = (value: unknown): Schema => (isSchema(value) ? value : {});
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

const CHOICES = ['anyOf', 'oneOf', 'allOf'];
const DROPPED = ['$schema', '$id', '$ref', '$defs', 'definitions', '$comment'];

/** Inlines references, which not every provider follows, and gives every array the `items` that OpenAI and Gemini require. */
function selfContained(whole: Schema): Schema {
  let inlined = 0;
  const visit = (value: unknown, open: string[]): Schema => {
    const node = fieldsOf(value);
    const { $ref: reference, ...own } = node;
    if (typeof reference === 'string' && reference.startsWith('#')) {
      const target = fieldsOf(reference.split('/').slice(1).reduce<unknown>((at, key) => (at as Schema | undefined)?.[key.replaceAll('~1', '/').replaceAll('~0', '~')], whole));
      const cut = open.includes(reference) || ++inlined > MOST_INLINED;
      return visit({ ...(cut ? { type: target.type ?? 'object' } : target), ...own }, [...open, reference]);
    }
    const inner = (child: unknown): Schema => visit(child, open);
    const schema = Object.fromEntries(Object.entries(node).filter(([key]) => !DROPPED.includes(key)));
    for (const key of ['properties', 'patternProperties']) if (key in schema) schema[key] = Object.fromEntries(Object.entries(fieldsOf(schema[key])).map(([name, child]) => [name, inner(child)]));
    for (const key of [...CHOICES, 'prefixItems']) if (key in schema) schema[key] = listOf(schema[key]).map(inner);
    for (const key of ['additionalProperties', 'propertyNames', 'not', 'if', 'then', 'else']) if (isSchema(schema[key])) schema[key] = inner(schema[key]);
    if ([schema.type].flat().includes('array') || 'items' in schema) schema.items = Array.isArray(schema.items) ? { anyOf: schema.items.map(inner) } : inner(schema.items);
    if ('required' in schema && !Array.isArray(schema.required)) delete schema.required;
    return schema;
  };
  return visit(whole, ['#']);
}

/** Providers want a plain object at the top, so alternatives there become optional properties. The server still checks the input. */
export function toolSchema(input: Schema): Schema {
  const top = selfContained(input);
  const parts = [...CHOICES.flatMap((key) => listOf(top[key])), top].map(fieldsOf);
  const properties = Object.fromEntries(parts.flatMap((part) => Object.entries(fieldsOf(part.properties))));
  const required = [top, ...listOf(top.allOf)].flatMap((part) => listOf(fieldsOf(part).required)).filter((name) => typeof name === 'string' && Object.hasOwn(properties, name));
  return { type: 'object', properties, ...(required.length > 0 && { required: [...new Set(required)] }), ...('additionalProperties' in top && { additionalProperties: top.additionalProperties }) };
}
