// Finds a cluster as kubectl does.
import { existsSync, readFileSync } from 'node:fs';
import type { OutgoingHttpHeaders } from 'node:http';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { InputError, messageOf } from '../text/input-error.ts';
import { MINUTE } from '../text/time.ts';
import { listed } from '../text/words.ts';
import { SignInError } from './api-error.ts';
import { type Entry, entryNamed, fieldsOf, type Kubeconfig, readKubeconfig } from './kubeconfig.ts';
import { clusterFields, contextFields, pemOf, userFields } from './kubeconfig-fields.ts';
import { proxyFromEnvironment, proxyUrl } from './proxy.ts';
import { type ImpersonationFlags, impersonationHeaders } from './sign-in/impersonation.ts';
import { signInMethod } from './sign-in/methods.ts';
import type { Certificates, Route } from './transport.ts';

export interface ConnectionFlags extends ImpersonationFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly requestTimeout?: number;
  /** A plugin can neither prompt nor print. */
  readonly silent?: boolean;
}

export interface Credentials extends Certificates {
  readonly headers: OutgoingHttpHeaders;
  /** Present where asking again may bring others, once the server has rejected these. */
  readonly discard?: () => void;
}

export interface Connection extends Route {
  /** The context's namespace, or in a pod, its own. */
  readonly namespace: string;
  readonly mayCompress: boolean;
  /** Replaces the usual time limit of a call. Zero means none. */
  readonly requestTimeout: number | undefined;
  /** Whether a sign-in may take as long as a person needs. If not, the wait counts against each call's limit. */
  readonly attended: boolean;
  /** Asked for every request, so that rotated files and plugins work. Fails with a SignInError. */
  credentials(): Promise<Credentials>;
  /** Tells what is known of a sign-in that went wrong elsewhere: the server said no, or a call could not wait. */
  signInFailure(outcome: 'rejected' | 'unfinished'): SignInError;
  /** Ends a plugin that is still running. */
  close(): void;
}

export const UNATTENDED_SIGN_IN_LIMIT = MINUTE;
const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

function inCluster(host: string, port: string): Kubeconfig {
  const namespaceFile = `${SERVICE_ACCOUNT}/namespace`;
  const namespace = existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : undefined;
  const server = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
  const only = (fields: object): Entry[] => [{ name: 'pod', file: SERVICE_ACCOUNT, fields }];
  return {
    currentContext: 'pod',
    clusters: only({ server, 'certificate-authority': `${SERVICE_ACCOUNT}/ca.crt` }),
    users: only({ tokenFile: `${SERVICE_ACCOUNT}/token` }),
    contexts: only({ cluster: 'pod', user: 'pod', namespace }),
  };
}

function load(flags: ConnectionFlags, env: NodeJS.ProcessEnv): Kubeconfig {
  if (flags.kubeconfig) return readKubeconfig([flags.kubeconfig]);
  const candidates = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(homedir(), '.kube', 'config')];
  const files = candidates.filter((path) => existsSync(path));
  const config = readKubeconfig(files);
  if (config.currentContext || config.contexts.length > 0) return config;
  if (env.KUBERNETES_SERVICE_HOST) return inCluster(env.KUBERNETES_SERVICE_HOST, env.KUBERNETES_SERVICE_PORT ?? '443');
  const lack = files.length > 0 ? `no context in ${listed(files, 3, 'or')}` : `no ${listed(candidates, 3, 'or')}`;
  throw new InputError(`no cluster is configured: there is ${lack}. Pass --kubeconfig or set KUBECONFIG`);
}

export function contextNames(flags: ConnectionFlags, env: NodeJS.ProcessEnv): string[] {
  return [...new Set(load(flags, env).contexts.map(({ name }) => name))];
}

function chosenContext({ contexts, currentContext }: Kubeconfig, flags: ConnectionFlags): Entry {
  const wanted = flags.context || currentContext;
  const context = entryNamed(contexts, wanted);
  if (context) return context;
  const names = [...new Set(contexts.map(({ name }) => name))];
  const problem = wanted ? `no context "${wanted}"` : 'no current context';
  throw new InputError(
    `no cluster is configured: the kubeconfig has ${problem}${names.length > 0 ? `. Pass --context with ${listed(names, 8, 'or')}` : ''}`,
  );
}

/** `signInLimit` is for a process that nobody watches: a sign-in that takes longer is ended, and begun again. */
export function findConnection(flags: ConnectionFlags, env: NodeJS.ProcessEnv, signInLimit?: number): Connection {
  const config = load(flags, env);
  const contextEntry = chosenContext(config, flags);
  const context = fieldsOf(contextEntry, contextFields);
  const clusterEntry = entryNamed(config.clusters, context.cluster);
  const cluster = clusterEntry && fieldsOf(clusterEntry, clusterFields);
  if (!clusterEntry || !cluster?.server || !/^https?:/.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw new InputError(
      `no cluster is configured: context "${contextEntry.name}" names no cluster with a valid server URL`,
    );
  }
  const server = new URL(cluster.server);
  const userEntry = entryNamed(config.users, context.user);
  const entry = userEntry ?? { ...contextEntry, name: context.user ?? '', fields: {} };
  const user = fieldsOf(entry, userFields);
  const impersonation = impersonationHeaders(user, flags);
  const authority = (): string | undefined => pemOf(clusterEntry.file, cluster, 'certificate-authority');
  const closed = new AbortController();
  const setting = { entry, cluster, authority, env, closed: closed.signal, limit: signInLimit, silent: flags.silent };
  // Like kubectl, send no credentials in the clear. This is how `kubectl proxy` is reached.
  const isSecure = server.protocol === 'https:';
  const method = signInMethod(isSecure ? user : undefined, setting);
  return {
    server,
    proxy: cluster['proxy-url'] ? proxyUrl(cluster['proxy-url'], 'proxy-url') : proxyFromEnvironment(server, env),
    env,
    serverName: cluster['tls-server-name'],
    insecure: cluster['insecure-skip-tls-verify'],
    namespace: context.namespace ?? 'default',
    mayCompress: !cluster['disable-compression'],
    requestTimeout: flags.requestTimeout,
    attended: signInLimit === undefined,
    async credentials(): Promise<Credentials> {
      try {
        const ca = isSecure ? authority() : undefined;
        const { authorization, ...proof } = await method.proof();
        return { ...proof, ca, headers: { ...impersonation, ...(authorization && { Authorization: authorization }) } };
      } catch (error) {
        throw new SignInError(entry.name, messageOf(error));
      }
    },
    signInFailure: (outcome) =>
      new SignInError(
        entry.name,
        outcome === 'unfinished'
          ? `still waiting for ${method.description}`
          : `${server.origin} does not accept ${method.description} (HTTP 401). ${method.advice}`,
      ),
    close: () => closed.abort(),
  };
}
