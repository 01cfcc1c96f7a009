import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { isReady } from '../../../extension/protocol/card-state';
import { exportBeads, importBeads } from '../../../extension/team/beads';
import { seeded } from '../../support/seeds';

const bead = (id, status = 'open', ...blockers) => ({ id, title: id, status, ...(blockers.length && { dependencies: blockers.map((other) => ({ issue_id: id, depends_on_id: other, type: 'blocks' })) }) });
const file = (...beads) => beads.map((each) => `${JSON.stringify(each)}\n`).join('');
const onto = (board, text) => ({ ...board, ...Object.fromEntries(importBeads(text, 'b.jsonl', board).cards.map((card) => [card.id, card])) });
const records = (board) => exportBeads(board).trim().split('\n').map((line) => JSON.parse(line));
const card = (id, more = {}) => ({ id, subject: `Job ${id}`, description: '', status: 'pending', blockedBy: [], ...more });

describe('importing beads', () => {
  it('numbers new cards after the old, and links blockers that come later', () => {
    const board = onto({ 4: card(4) }, file(bead('a', 'open', 'b', 'c'), bead('b', 'closed')));
    expect([board[5], board[6]]).toMatchObject([{ subject: 'a', status: 'pending', blockedBy: [6] }, { status: 'completed' }]);
    expect(onto(board, file(bead('c')))[5].blockedBy).toEqual([6, 7]);
  });

  it('makes no ready work of what is set aside, nor of what waits for it', () => {
    const text = file(bead('a', 'deferred'), bead('b', 'pinned'), bead('c', 'blocked'), bead('d', 'open', 'a'), bead('e', 'blocked', 'f'), bead('f'), bead('g', 'tombstone'), { _type: 'memory' });
    const board = onto({}, text);
    expect(Object.values(board).filter((each) => isReady(each, board)).map(({ subject }) => subject)).toEqual(['f']);
    expect(board[5].status).toBe('pending');
    expect(importBeads(text, 'b', {}).notes).toEqual([expect.stringMatching(/Set aside.*: a, b, c\.$/), expect.stringMatching(/1 record/)]);
  });

  it('updates by id, without undoing what happened on the board', () => {
    const board = onto({}, file(bead('a'), bead('b'), bead('c', 'open', 'a'), bead('d')));
    Object.assign(board[1], { status: 'completed', subject: 'Mine' });
    Object.assign(board[4], { status: 'in_progress', owner: 'api' });
    const after = onto(board, file(bead('a'), { ...bead('b', 'closed'), title: 'Theirs' }, bead('c', 'open', 'b'), bead('d', 'closed')));
    expect(Object.values(after)).toMatchObject([{ status: 'completed', subject: 'Mine' }, { status: 'completed', subject: 'Theirs' }, { blockedBy: [2] }, { status: 'in_progress', owner: 'api' }]);
  });

  it('reads a file as people save it', () => {
    expect(onto({}, '\ufeff// mine\r\n\r\n{"ID": "a", "Title": "A", "Status": "Closed",},\r\n')[1]).toMatchObject({ subject: 'A', status: 'completed' });
    expect(onto({}, file(bead('a'), { ...bead('b'), dependencies: [{ Depends_On_Id: 'a', Type: ' Blocks.' }] }))[2].blockedBy).toEqual([1]);
    expect(importBeads('\n', 'b', {}).notes).toEqual(['b has no issues in it.']);
  });

  it.each([
    [`${file(bead('a'))}\n{"id": "b"`, /b\.jsonl, line 3: this is not valid JSON/],
    [file(bead('a'), { id: 'b' }), /line 2: title/],
    [file(bead('a'), bead('a')), /line 2: .*line 1/],
    [file(bead('a', 'open', 'b'), bead('b', 'open', 'a'), bead('c')), /line 2: .*cycle: a, b\./],
    [file([bead('a')]), /line 1: .*bd export/],
  ])('refuses %s', (text, reason) => expect(() => importBeads(text, 'b.jsonl', {})).toThrow(reason));

  it('takes a chain of 10,000 and no more', () => {
    const chain = Array.from({ length: 10_000 }, (_, n) => bead(`b${n}`, 'open', `b${n + 1}`));
    expect(importBeads(file(...chain), 'b', {}).cards).toHaveLength(10_000);
    expect(() => importBeads(file(...chain, bead('z')), 'b', {})).toThrow(/line 10001/);
  });
});

describe('exporting beads', () => {
  it('writes what changed, with a closing date exactly when closed', () => {
    const board = onto({}, file({ ...bead('a', 'closed'), closed_at: 'then' }, bead('b', 'open', 'a', 'far')));
    Object.assign(board[1], { status: 'pending' });
    Object.assign(board[2], { status: 'completed', blockedBy: [] });
    expect(records(board)).toEqual([bead('a'), { ...bead('b', 'closed', 'far'), closed_at: expect.stringMatching(/^\d{4}-/) }]);
  });

  it('gives our own cards ids that outlast edits and avoid imported ones', () => {
    const [{ id }] = records({ 2: card(2, { origin: 'x' }) });
    expect(records({ 2: card(2, { origin: 'x', subject: 'New', run: 'r' }) })[0].id).toBe(id);
    expect(records({ 2: card(2, { origin: 'y' }) })[0].id).not.toBe(id);
    expect(records({ ...onto({}, file(bead(id))), 2: card(2, { origin: 'x' }) })[1].id).not.toBe(id);
  });

  it('returns an untouched import byte for byte', () => {
    const status = fc.constantFrom('open', 'in_progress', 'blocked', 'deferred', 'closed', 'pinned', 'hooked', 'tombstone', 'custom');
    const edge = fc.record({ to: fc.nat(9), type: fc.constantFrom('blocks', 'related', 'parent-child') });
    const shape = fc.record({ title: fc.string({ unit: 'grapheme' }), status, extra: fc.jsonValue({ maxDepth: 2 }), edges: fc.array(edge, { maxLength: 3 }) });
    fc.assert(fc.property(fc.array(shape, { maxLength: 8 }), (shapes) => {
      const text = file(...shapes.map(({ edges, ...rest }, n) => ({ id: `b-${n}`, ...rest, dependencies: edges.map(({ to, type }) => ({ issue_id: `b-${n}`, depends_on_id: `b-${n + 1 + to}`, type, by: 'me' })) })));
      const board = onto({}, text);
      expect(exportBeads(board)).toBe(text);
      expect(importBeads(text, 'b', board).cards).toEqual([]);
    }), seeded(300));
  });

  it('gives our own cards back as the same cards', () => {
    const status = fc.constantFrom('pending', 'claimed', 'in_progress', 'landing', 'completed', 'failed', 'cancelled');
    fc.assert(fc.property(fc.array(fc.record({ status, description: fc.string(), owner: fc.constantFrom('api', undefined), after: fc.uniqueArray(fc.integer({ min: 1, max: 6 })) }), { maxLength: 6 }), (shapes) => {
      const board = Object.fromEntries(shapes.map(({ after, ...rest }, n) => [n + 1, card(n + 1, { ...rest, blockedBy: after.filter((id) => id <= n) })]));
      const again = onto(board, exportBeads(board));
      expect(Object.values(again).map((each) => ({ ...each, bead: undefined }))).toEqual(Object.values(board));
    }), seeded(300));
  });
});
