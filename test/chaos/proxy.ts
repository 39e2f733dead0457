// Stands on loopback between one controller and the API server. Bodies pass untouched, whatever their encoding.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, createServer, request } from 'node:https';
import { buffer } from 'node:stream/consumers';

export const isWatchOf = (resource) => (call) => call.watch && call.resource === resource;
export const isNodeWrite = ({ method, resource }) => method === 'PATCH' && resource === 'nodes';
export const isRemoval = (call) => isNodeWrite(call) && 'spec' in JSON.parse(call.body);
export const isFencing = (call) =>
  isNodeWrite(call) && Boolean(JSON.parse(call.body).metadata.annotations?.['taintwarden.io/fence']);
export const isFreshRead = ({ resource, query }) =>
  resource === 'pods' && /spec\.nodeName=/.test(query.get('fieldSelector') ?? '');

/** Refuses 30% of all calls with a 429, until the rule that it returns is ended. */
export const throttle = (proxy, dice, headers) =>
  proxy.intercept(
    () => dice.chance(0.3),
    (call) => call.reply(429, undefined, headers),
  );

const RESOURCE = /^\/(?:api|apis\/[^/]+)\/[^/]+\/(?:namespaces\/[^/]+\/)?([^/]+)/;
const statusOf = (code) => ({ kind: 'Status', status: 'Failure', code, message: 'refused by the proxy' });

export async function startProxy(plane) {
  const [cert, key] = [plane.caFile, plane.caFile.replace(/crt$/, 'key')].map((path) => readFileSync(path));
  const agent = new Agent({ keepAlive: true, ca: cert });
  const rules = new Set();
  const freezes = new Set();
  const open = new Set();
  const isFrozen = (call) => [...freezes].some((matches) => matches(call));

  function callOf(incoming, outgoing, body) {
    const { method, url, headers } = incoming;
    const { pathname, searchParams: query } = new URL(url, plane.url);
    let answer;
    const call = {
      method,
      headers,
      query,
      body,
      path: pathname,
      resource: RESOURCE.exec(pathname)?.[1],
      watch: query.has('watch'),
      /** Resolves once the API server has answered. The controller has been told nothing yet. */
      send: () =>
        new Promise((resolve, reject) => {
          const options = { host: '127.0.0.1', port: plane.port, path: `${pathname}?${query}`, method, headers, agent };
          request(options, (response) => {
            answer = response.on('error', call.cut);
            if (outgoing.destroyed) answer.destroy();
            resolve(answer);
          })
            .on('error', reject)
            .end(body);
        }),
      async pass() {
        await call.send();
        const date = new Date(Date.parse(answer.headers.date) + proxy.clockAhead).toUTCString();
        outgoing.writeHead(answer.statusCode, { ...answer.headers, date });
        if (call.watch) outgoing.flushHeaders();
        call.flow = () => (isFrozen(call) ? answer.unpipe(outgoing) : answer.unpipe(outgoing).pipe(outgoing));
        call.flow();
      },
      reply(code, content = statusOf(code), extra = {}) {
        outgoing.writeHead(code, { 'content-type': 'application/json', ...extra }).end(JSON.stringify(content));
      },
      replyRaw: (type, bytes) => outgoing.writeHead(200, { 'content-type': type }).end(bytes),
      cut: () => outgoing.destroy(),
    };
    open.add(call);
    outgoing.on('close', () => {
      open.delete(call);
      if (!answer?.readableEnded) answer?.destroy();
    });
    return call;
  }

  const server = createServer({ cert, key, keepAliveTimeout: 60_000 }, async (incoming, outgoing) => {
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const call = callOf(incoming, outgoing, body);
    const rule = [...rules].find(({ matches }) => matches(call));
    if (rule && ++rule.hits >= rule.times) rule.end();
    // An API server that is down looks to the controller as it would with no proxy.
    await (rule ? rule.act(call) : call.pass())?.catch?.(call.cut);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const proxy = {
    url: `https://127.0.0.1:${server.address().port}`,
    /** Added to the Date of each answer. */
    clockAhead: 0,

    /** Hands the next `times` calls that match to `act`. Returns the rule, with its `hits` and `end()`. */
    intercept(matches, act, times = Number.POSITIVE_INFINITY) {
      const rule = { matches, act, times, hits: 0, end: () => rules.delete(rule) };
      rules.add(rule);
      return rule;
    },

    /** Answers that match, open or yet to come, go silent and stay connected. Returns the function that thaws them. */
    freeze(matches) {
      const reflow = () => {
        for (const call of open) if (matches(call)) call.flow?.();
      };
      freezes.add(matches);
      reflow();
      return () => freezes.delete(matches) && reflow();
    },

    /** Breaks the open calls that match, and returns how many there were. */
    cut: (matches = () => true) => [...open].filter(matches).map((call) => call.cut()).length,

    close() {
      server.close();
      server.closeAllConnections();
      agent.destroy();
    },
  };
  return proxy;
}
