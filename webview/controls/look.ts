export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'muted';

/** A codicon and its colour. The icon differs wherever the colour does. */
export interface Look { icon: string; tone?: Tone }

export const working: Look = { icon: 'loading', tone: 'busy' };
