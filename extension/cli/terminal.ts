// A closed pipe must not end a run halfway through landing.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

/** Text from models and repositories must not steer the terminal. */
export const printable = (text: string) => text.replaceAll('\r\n', '\n').replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Results go to stdout. */
export const print = (text: string): void => void process.stdout.write(`${printable(text)}\n`);

/** Progress, questions and errors go to stderr. */
export const tell = (text: string, end = '\n'): void => void process.stderr.write(printable(text) + end);

export const printJson = (value: unknown): void => void process.stdout.write(`${JSON.stringify(value)}\n`);

export const printBytes = (bytes: Uint8Array): void => (process.stdout.isTTY ? print(Buffer.from(bytes).toString().trimEnd()) : void process.stdout.write(bytes));

export const indent = (text: string): string => text.trimEnd().replace(/^/gm, '    ');

export const isInteractive = (): boolean => process.stdin.isTTY && process.stderr.isTTY;
