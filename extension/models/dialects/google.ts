import { createGoogleGenerativeAI } from '@ai-sdk/google';
import type { Dialect } from '../dialect';

export const dialect: Dialect = {
  connect: ({ id, baseUrl, key }, fetch) => createGoogleGenerativeAI({ baseURL: baseUrl, apiKey: key, fetch })(id),

  refusedImages: ['image/gif'],
};
