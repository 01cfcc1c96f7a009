import type { Agent } from 'node:http';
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
  /** Absent where Node's default agents are used. */
  proxy?: { host: string; agent: Agent };
}

/** What differs between the providers' APIs. */
export interface Dialect<Rule extends string = string> {
  connect(endpoint: Endpoint, fetch: typeof globalThis.fetch): LanguageModelV3;
  /** Call ids are sent back as they came, because some chat templates read meaning into them. */
  keepsCallIds?: boolean;
  /** Tool results hold only text, so their images follow in a user message. */
  imagesFollow?: boolean;
  /** Media types of images that the provider refuses. */
  refusedImages?: string[];
  /** The cache matches whole blocks, so a snapshot is not joined to the text before it. */
  cachesBlocks?: boolean;
  /** Rules that only some servers or accounts have, each by the words of its refusal. The refused request is tuned again and repeated. */
  rules?: Record<Rule, RegExp>;
  /** Adds the provider's own options to a call that was built for this request alone. `learned` has the rules that the server has shown so far. */
  tune?(call: LanguageModelV3CallOptions, request: ModelRequest, model: { id: string; learned: ReadonlySet<Rule> }): void;
  /** Changes the JSON that the SDK wrote, where it has no option for the change. */
  rewrite?(body: string, request: ModelRequest): string;
}
