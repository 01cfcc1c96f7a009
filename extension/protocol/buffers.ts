/** The editor's unsaved documents. Paths are absolute with links resolved; bytes are what saving would write. */
export interface Buffers {
  unsaved(): Promise<Map<string, Uint8Array>>;
  /** Edits an unsaved document, leaving it unsaved. False, with nothing changed, if it no longer holds `expected`. */
  replace(path: string, expected: Uint8Array, next: Uint8Array): Promise<boolean>;
  /** The files that the user has typed in since `time`, in epoch milliseconds. */
  editedSince(time: number): Promise<string[]>;
}
