import path from 'node:path';

export const ENGINE = path.resolve(import.meta.dirname, '../../dist/engine.js');

export const noBuffers = { unsaved: async () => new Map(), editedSince: async () => [], replace: async () => false };
