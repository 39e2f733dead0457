// Asks a proxy, over a socket that leads to it, for a connection to somewhere else.
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { unescape as percentDecoded } from 'node:querystring';
import { type Endpoint, endpointOf } from './proxy.ts';

export function proxyAuthorization({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  const pair = Buffer.from(percentDecoded(`${username}:${password}`));
  return { 'proxy-authorization': `Basic ${pair.toString('base64')}` };
}

async function askByConnect(socket: Socket, proxy: URL, { host, port }: Endpoint): Promise<void> {
  const path = `${host.includes(':') ? `[${host}]` : host}:${port}`;
  const headers = { host: path, connection: 'keep-alive', ...proxyAuthorization(proxy) };
  const request = http.request({ createConnection: () => socket, method: 'CONNECT', path, headers }).end();
  const [{ statusCode, statusMessage }] = (await once(request, 'connect')) as [IncomingMessage];
  if (statusCode !== 200) throw new Error(`the proxy answered ${statusCode} ${statusMessage}`);
}

async function askBySocks(socket: Socket, proxy: URL, { host, port }: Endpoint): Promise<void> {
  await once(socket, 'connect');
  // Few need it, so it is loaded late.
  const { SocksClient } = (await import('socks')).default;
  await SocksClient.createConnection({
    existing_socket: socket,
    command: 'connect',
    // Only SOCKS 4 cannot pass a name on.
    destination: { host: proxy.protocol === 'socks4:' ? (await lookup(host, 4)).address : host, port },
    proxy: {
      ...endpointOf(proxy),
      type: proxy.protocol.startsWith('socks4') ? 4 : 5,
      userId: percentDecoded(proxy.username),
      password: percentDecoded(proxy.password),
    },
  });
}

export function isSocks({ protocol }: URL): boolean {
  return protocol.startsWith('socks');
}

export function openTunnel(socket: Socket, proxy: URL, target: Endpoint): Promise<void> {
  return (isSocks(proxy) ? askBySocks : askByConnect)(socket, proxy, target);
}
