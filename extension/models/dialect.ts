import type { LanguageModelV3, LanguageModelV3CallOptions } from '@ai-sdk/provider';
import type { ModelRequest } from './model';

/** One model on one server, with a checked URL and key. */
export interface Endpoint {
  provider: string;
  title: string;
  id: string;
  baseUrl: string;
  /** Empty when the server needs none. */
  key: string;
  keyVariable: string;
}

/** What differs between the providers' APIs. */
export interface Dialect {
  connect(endpoint: Endpoint, fetch: typeof globalThis.fetch): LanguageModelV3;
  /** Call ids are sent back as they came, because some chat templates read meaning into them. */
  keepsCallIds?: boolean;
  /** Tool results hold only text, so their images follow in a user message. */
  imagesFollow?: boolean;
  /** Media types of images that the provider refuses. */
  refusedImages?: string[];
  /** The cache matches whole blocks, so a snapshot is not joined to the text before it. */
  cachesBlocks?: boolean;
  /** Adds the provider's own options to a call that was built for this request alone. */
  tune?(call: LanguageModelV3CallOptions, request: ModelRequest): void;
}
