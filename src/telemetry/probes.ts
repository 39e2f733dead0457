import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import { InputError, messageOf } from '../text/input-error.ts';
import type { BoundedRegistry } from './bounded-registry.ts';

export interface ListenAddress {
  /** Undefined means every interface. */
  readonly host: string | undefined;
  readonly port: number;
}

/** Serves /metrics, /healthz and /readyz. Liveness ignores the API server: a restart would not bring it back. */
export async function serveProbes(
  address: ListenAddress,
  registry: BoundedRegistry,
  isReady: () => boolean,
): Promise<Server> {
  const answer = (response: ServerResponse, status: number, body: string, type = 'text/plain'): void => {
    response.writeHead(status, { 'content-type': type }).end(body);
  };
  const server = createServer(({ url = '' }, response) => {
    switch (url.split('?')[0]) {
      case '/healthz':
        return answer(response, 200, 'ok\n');
      case '/readyz':
        return isReady()
          ? answer(response, 200, 'ok\n')
          : answer(response, 503, 'nodes and pods have not synced yet\n');
      case '/metrics':
        return void registry.metrics().then(
          (metrics) => answer(response, 200, metrics, registry.contentType),
          (error) => answer(response, 500, `${messageOf(error)}\n`),
        );
      default:
        return answer(response, 404, 'try /metrics, /healthz or /readyz\n');
    }
  });
  try {
    await once(server.listen(address.port, address.host), 'listening');
  } catch (error) {
    throw new InputError(`cannot serve metrics and probes: ${messageOf(error)}. Choose another address with --listen`);
  }
  return server;
}
