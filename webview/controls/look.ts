export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'muted';

/** A codicon and its colour. The icon differs wherever the colour does. */
export interface Look { icon: string; tone?: Tone }

export const working: Look = { icon: 'play-circle', tone: 'busy' };

/** Not for the items of a list: each spinner is a layer of its own, which is drawn again for as long as it turns. */
export const spinner: Look = { icon: 'loading', tone: 'busy' };
