import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { RESULT_LIMIT } from '../../../extension/tools/tool';
import { download } from '../../../extension/tools/web/download';
import { workbench } from './workbench';

async function site(answer: (response: http.ServerResponse, path: string) => unknown) {
  const paths: string[] = [];
  const server = http.createServer((request, response) => (paths.push(request.url!), answer(response, request.url!)));
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { host, url: `http://${host}/`, paths };
}
const serving = (type: string, body: string | Buffer, status = 200) => site((response) => response.writeHead(status, { 'content-type': type }).end(body));
const fetched = async (...page: Parameters<typeof serving>) => workbench({ lead: true }).call('web_fetch', { url: (await serving(...page)).url });

test('HTML becomes text, with links that can be followed', async () => {
  const { url } = await serving('text/html', '<style>p{}</style><h1>useState</h1><script>run()</script><p>A &amp; <a href="../b">B</a><table><tr><td>1<td>2<tr><td>3<td>4</table><pre>a\n  b</pre>');
  expect(await workbench().call('web_fetch', { url: `${url}docs/a/` })).toBe(`useState\n\nA & B [${url}docs/b]\n\n1 | 2 |\n3 | 4 |\n\na\n  b`);
});

test('the declared charset is used', async () => {
  expect(await fetched('text/plain; charset="Shift_JIS"', Buffer.from('93fa967b', 'hex'))).toBe('日本');
  expect(await fetched('text/plain; charset=windows-1252', Buffer.from([0x80]))).toBe('€');
  expect(await fetched('text/html', Buffer.from('<meta charset=iso-8859-1>café', 'latin1'))).toBe('café');
});

test('each new host of a redirect is asked about before it is contacted', async () => {
  const target = await serving('application/json', '{}');
  const first = await site((response, path) => response.writeHead(302, { location: path === '/' ? '/moved' : target.url }).end());
  const { call, context, questions } = workbench();
  context.ask = async (question) => (questions.push(question), { choice: question.title.includes(target.host) ? 'no' : 'yes' });
  await expect(call('web_fetch', { url: first.url })).rejects.toThrow(`did not allow fetching from ${target.host}`);
  expect(questions).toMatchObject([{ kind: 'web', remember: [first.host] }, { kind: 'web', remember: [target.host] }]);
  expect(target.paths).toEqual([]);
  context.ask = async () => ({ choice: 'yes' });
  expect(await call('web_fetch', { url: first.url })).toBe(`[Redirected to ${target.url}]\n{}`);
});

test('other schemes, passwords and endless redirects are refused', async () => {
  const { call, questions, root } = workbench();
  const loop = await site((response, path) => response.writeHead(301, { location: path === '/file' ? `file://${root}/a.txt` : '/' }).end());
  await expect(call('web_fetch', { url: `file://${root}/a.txt` })).rejects.toThrow('http:// or https://');
  await expect(call('web_fetch', { url: `http://me:pw@${loop.host}/` })).rejects.toThrow('password');
  expect(questions).toEqual([]);
  await expect(call('web_fetch', { url: `${loop.url}file` })).rejects.toThrow('redirects to an address that does not start with http');
  await expect(call('web_fetch', { url: loop.url })).rejects.toThrow('redirects more than 10 times');
});

test('binary data and error pages fail with their cause', async () => {
  await expect(fetched('application/pdf', '%PDF')).rejects.toThrow('is application/pdf');
  await expect(fetched('text/plain', Buffer.from([1, 0, 2]))).rejects.toThrow('is binary');
  await expect(fetched('text/html', '<p>Gone away', 404)).rejects.toThrow('HTTP 404. Gone away');
});

test('pages of a long text are bounded and add up to the whole', async () => {
  const whole = 'a😀é'.repeat(10_000);
  const { url } = await serving('text/plain', whole);
  const { call } = workbench();
  let text = '';
  for (let offset: string | undefined = '0'; offset; ) {
    const page = (await call('web_fetch', { url, offset: Number(offset) })) as string;
    expect(Buffer.byteLength(page)).toBeLessThanOrEqual(RESULT_LIMIT);
    text += page.split('\n')[0];
    offset = /Go on with offset (\d+)/.exec(page)?.[1];
  }
  expect(text).toBe(whole);
});

test('a page with no end is cut at the size limit, and a stalled one at the deadline', async () => {
  const { url } = await site((response, path) => response.write(path === '/' ? 'x'.repeat(6_000_000) : 'x'));
  const { call, context } = workbench();
  expect(await call('web_fetch', { url })).toMatch(/^\[Only the first 5 MB.*of 5000000\./s);
  await expect(download(`${url}slow`, 50, context)).rejects.toThrow('did not send the page within');
});

test('a stop ends the request', async () => {
  const stop = new AbortController();
  const { url } = await site(() => stop.abort(new Error('Stopped.')));
  await expect(download(url, 600_000, { ...workbench().context, signal: stop.signal })).rejects.toThrow(/^Stopped\.$/);
});
