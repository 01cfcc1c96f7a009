import type { CommandResult, Errand } from './shell';

/** Where an agent works. All paths are absolute, with links resolved. */
export interface Place {
  /** The agent's tree. */
  root: string;
  /** The user's checkout, which for the lead may be `root`. */
  checkout: string;
  /** Fanout's state folder. Commands see nothing of it but the folders named here. */
  home: string;
  /** Private and writable; they exist. */
  temp: string;
  cache: string;
  /** The git folders that the tree needs: readable, never writable. */
  gitFolders: string[];
  /** Paths in the tree that a sandboxed command may read and not change. */
  guarded?: string[];
  /** Copies in dependency folders and runs `setup`, once. With a path from the root: only if that path is among what is copied in. */
  prepare(path?: string): Promise<void>;
  /** Takes over each command once it is approved, and may run it on another machine. */
  route?(errand: Errand): Promise<CommandResult>;
  /** No variable that holds one of these reaches a command. */
  secrets?: string[];
}
