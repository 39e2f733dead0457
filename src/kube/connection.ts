// Finds a cluster as kubectl does.
import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
// The package's index would load every generated client as well.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { parse } from 'yaml';
import { InputError, messageOf } from '../text/input-error.ts';
import { listed } from '../text/words.ts';

export interface ConnectionFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
}

export interface Connection {
  readonly server: URL;
  /** The context's namespace, or in a pod, its own. */
  readonly namespace: string;
  /** Asked for every request, so that rotated tokens and exec plugins work. */
  credentials(): Promise<RequestOptions>;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

interface Loaded {
  readonly config: KubeConfig;
  /** By user. The library ignores kubectl's `tokenFile`. */
  readonly tokenFiles: ReadonlyMap<string, string>;
}

function loadFiles(paths: readonly string[]): Loaded {
  const config = new KubeConfig();
  const tokenFiles = new Map<string, string>();
  for (const path of paths) {
    try {
      const users: { name: string; user?: { tokenFile?: string } }[] =
        parse(readFileSync(path, 'utf8'), { prettyErrors: false })?.users ?? [];
      const file = new KubeConfig();
      file.loadFromFile(path, { onInvalidEntry: 'filter' });
      for (const { name, user } of users) {
        if (user?.tokenFile && !config.getUser(name)) tokenFiles.set(name, resolve(dirname(path), user.tokenFile));
      }
      // Look-ups take the first entry of a name, which is kubectl's rule for merging.
      config.clusters.push(...file.clusters);
      config.users.push(...file.users);
      config.contexts.push(...file.contexts);
      config.currentContext ||= file.currentContext;
    } catch (error) {
      // The first line only: the library's YAML errors go on to quote the file, which holds credentials.
      throw new InputError(`cannot read the kubeconfig ${path}: ${messageOf(error).split('\n')[0]}`);
    }
  }
  return { config, tokenFiles };
}

function loadInCluster(host: string, port: string): Loaded {
  const config = new KubeConfig();
  const namespaceFile = `${SERVICE_ACCOUNT}/namespace`;
  const namespace = existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : undefined;
  const server = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
  config.loadFromOptions({
    clusters: [{ name: 'pod', server, caFile: `${SERVICE_ACCOUNT}/ca.crt`, skipTLSVerify: false }],
    users: [{ name: 'pod' }],
    contexts: [{ name: 'pod', cluster: 'pod', user: 'pod', namespace }],
    currentContext: 'pod',
  });
  return { config, tokenFiles: new Map([['pod', `${SERVICE_ACCOUNT}/token`]]) };
}

function load(flags: ConnectionFlags, env: NodeJS.ProcessEnv): Loaded {
  if (flags.kubeconfig) return loadFiles([flags.kubeconfig]);
  const candidates = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(homedir(), '.kube', 'config')];
  const files = candidates.filter((path) => existsSync(path));
  if (files.length > 0) return loadFiles(files);
  if (env.KUBERNETES_SERVICE_HOST)
    return loadInCluster(env.KUBERNETES_SERVICE_HOST, env.KUBERNETES_SERVICE_PORT ?? '443');
  throw new InputError(
    `no cluster is configured: there is no ${listed(candidates, 3, 'or')}. Pass --kubeconfig or set KUBECONFIG`,
  );
}

export function findConnection(flags: ConnectionFlags, env: NodeJS.ProcessEnv): Connection {
  const { config, tokenFiles } = load(flags, env);
  config.currentContext = flags.context ?? config.currentContext;
  const context = config.getContextObject(config.currentContext);
  const cluster = config.getCurrentCluster();
  if (!context) {
    const names = [...new Set(config.contexts.map(({ name }) => name))];
    const problem = config.currentContext ? `no context "${config.currentContext}"` : 'no current context';
    throw new InputError(
      `no cluster is configured: the kubeconfig has ${problem}${names.length > 0 ? `. Pass --context with ${listed(names, 8, 'or')}` : ''}`,
    );
  }
  if (!cluster || !/^https?:/.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw new InputError(
      `no cluster is configured: context "${context.name}" names no cluster with a valid server URL`,
    );
  }
  const server = new URL(cluster.server);
  const tokenFile = tokenFiles.get(context.user);
  return {
    server,
    namespace: context.namespace ?? 'default',
    async credentials(): Promise<RequestOptions> {
      // Like kubectl, send no credentials in the clear. This is how `kubectl proxy` is reached.
      if (server.protocol === 'http:') return {};
      const options: RequestOptions = {};
      await config.applyToHTTPSOptions(options);
      // The library makes an agent per request. Only a proxy needs that one.
      if (!cluster.proxyUrl) delete options.agent;
      if (tokenFile) options.headers = { Authorization: `Bearer ${readFileSync(tokenFile, 'utf8').trim()}` };
      return options;
    },
  };
}
