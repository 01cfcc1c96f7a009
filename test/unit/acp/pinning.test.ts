import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { pinned } from '../../../extension/acp/pinning';
import { folders } from '../agent/folders';

describe.skipIf(process.platform !== 'linux')('a pinned path', () => {
  it.each(['read', 'write'])('does not %s through a link that came after the check', async (purpose) => {
    const { root } = folders({ 'home/a.txt': 'outside' }, { 'repo/src': 'home' });
    await expect(pinned(root, `${root}/src/a.txt`, purpose, async () => 'used')).rejects.toThrow('ELOOP');
  });

  it('keeps its folder when a link takes the place of that', async () => {
    const { root, userHome } = folders();
    await pinned(root, `${root}/src/a.txt`, 'write', async (file) => {
      fs.renameSync(`${root}/src`, `${root}/moved`);
      fs.symlinkSync(userHome, `${root}/src`);
      fs.writeFileSync(file, '');
    });
    expect([fs.readdirSync(`${root}/moved`), fs.readdirSync(userHome)]).toEqual([['a.txt'], []]);
  });
});
