export type ProblemCode =
  | 'no-git'
  | 'no-repository'
  | 'no-model'
  | 'no-key'
  | 'settings'
  | 'usage'
  /** Understood, but not allowed or not possible as things stand. */
  | 'refused'
  | 'failed';

/** An expected failure. Its message names the cause and the next step, for a person or a model. */
export class Problem extends Error {
  constructor(readonly code: ProblemCode, message: string) {
    super(message);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The `code` of a system error, such as `ENOENT`. */
export const errorCode = (error: unknown): unknown => (error instanceof Error && 'code' in error ? error.code : undefined);
