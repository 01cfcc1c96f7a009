/** Node's `spawn`, which on Windows also starts `.cmd` shims. */
declare module 'cross-spawn' {
  export const spawn: typeof import('node:child_process').spawn;
}
