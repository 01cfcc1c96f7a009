import { createGoogleGenerativeAI } from '@ai-sdk/google';
import type { Dialect } from '../dialect';

export const dialect: Dialect = {
  connect: ({ id, baseUrl, key }, fetch) => createGoogleGenerativeAI({ baseURL: baseUrl, apiKey: key, fetch })(id),

  refusedImages: ['image/gif'],

  // The SDK turns a schema into `parameters`, a subset of OpenAPI, and one tool that does not fit fails the
  // whole request. So it is shown none, and they go in the field that takes JSON Schema as it is.
  tune(call) {
    call.tools = call.tools?.map((tool) => ({ ...tool, inputSchema: { type: 'object' } }));
  },

  rewrite(body, { tools }) {
    if (tools.length === 0) return body;
    const functionDeclarations = tools.map(({ name, description, schema }) => ({ name, description, parametersJsonSchema: schema }));
    return JSON.stringify({ ...(JSON.parse(body) as object), tools: [{ functionDeclarations }] });
  },
};
