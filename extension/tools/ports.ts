import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';

const leased = new Set<number>();

/** A port that is free now, and that no other lease in this process holds. */
export async function leasePort(): Promise<number> {
  for (;;) {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    const { port } = server.address() as AddressInfo;
    await once(server.close(), 'close');
    if (leased.has(port)) continue;
    leased.add(port);
    return port;
  }
}

export function releasePort(port: number): void {
  leased.delete(port);
}
