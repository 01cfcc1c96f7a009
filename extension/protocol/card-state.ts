import type { Card, Cards } from './cards';

export const isOpen = ({ status }: Card): boolean => !['completed', 'failed', 'cancelled'].includes(status);

/** Nothing more is wanted of it. */
export const isSettled = (card?: Card): boolean => card?.status === 'completed' || card?.status === 'cancelled';

/** The cards that it still waits for. A cancelled one holds nothing up; a failed one does. */
export const blockersOf = (card: Card, cards: Cards): number[] => card.blockedBy.filter((id) => !['completed', 'cancelled', undefined].includes(cards[id]?.status));

export const isReady = (card: Card, cards: Cards): boolean => card.status === 'pending' && !blockersOf(card, cards).length;
