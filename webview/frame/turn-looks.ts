import type { Turn } from '../../extension/protocol/state';
import { type Look, working } from '../controls/look';

export const turnLooks: Record<Turn['status']['is'], Look> = {
  running: working,
  interrupted: { icon: 'debug-disconnect', tone: 'warn' },
  answered: { icon: 'comment', tone: 'muted' },
  failed: { icon: 'error', tone: 'bad' },
  stopped: { icon: 'stop-circle', tone: 'muted' },
  paused: { icon: 'debug-pause', tone: 'warn' },
};
