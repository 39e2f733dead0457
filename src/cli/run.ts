import { setFlagsFromString } from 'node:v8';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { OUR_NAME } from '../api/well-known.ts';
import { type ControllerSettings, runController } from '../controller/controller.ts';
import type { ConfigMapName } from '../controller/policy-sources.ts';
import { type ConnectionFlags, findConnection, UNATTENDED_SIGN_IN_LIMIT } from '../kube/connection.ts';
import { CONFIG_MAP_NAME } from '../policy/parse.ts';
import { createLogger, LOG_LEVELS } from '../telemetry/logger.ts';
import type { ListenAddress } from '../telemetry/probes.ts';
import { InputError } from '../text/input-error.ts';
import { parseDuration } from '../text/time.ts';
import { repeated, withConnectionFlags } from './options.ts';
import type { Terminal } from './terminal.ts';

interface RunFlags extends ConnectionFlags {
  readonly policy?: string;
  readonly policyConfigmap?: ConfigMapName;
  readonly dryRun?: boolean;
  readonly listen: ListenAddress;
  readonly logLevel: string;
  readonly watchTimeout: number;
  readonly leaderElect?: boolean;
  readonly leaderElectNamespace?: string;
  readonly leaderElectResourceName: string;
  readonly leaderElectLeaseDuration: number;
  readonly leaderElectRenewDeadline: number;
  readonly leaderElectRetryPeriod: number;
  readonly alertmanagerUrl?: readonly string[];
  readonly alertmanagerCaFile?: string;
  readonly alertmanagerCertFile?: string;
  readonly alertmanagerKeyFile?: string;
  readonly alertmanagerTokenFile?: string;
}

function configMapName(text: string): ConfigMapName {
  const [, namespace, name] = CONFIG_MAP_NAME.exec(text) ?? [];
  if (!namespace || !name)
    throw new InvalidArgumentError('Expected NAMESPACE/NAME, such as taintwarden/taintwarden-policy.');
  return { namespace, name };
}

function listenAddress(text: string): ListenAddress {
  const [, ipv6, host, port] = /^(?:\[(.+)\]|([^:]*)):(\d+)$/.exec(text) ?? [];
  if (!port || Number(port) > 65_535)
    throw new InvalidArgumentError('Expected HOST:PORT, such as :8080 or 127.0.0.1:8080.');
  return { host: ipv6 ?? (host || undefined), port: Number(port) };
}

function duration(text: string): number {
  const length = parseDuration(text);
  if (!length) throw new InvalidArgumentError('Expected a duration above zero, with a unit, such as 15s.');
  return length;
}

function parsed<T>(flags: string, description: string, parse: (text: string) => T, fallback: string): Option {
  return new Option(flags, description).argParser(parse).default(parse(fallback), fallback);
}

function settingsFrom(flags: RunFlags, env: NodeJS.ProcessEnv): ControllerSettings {
  const {
    leaderElectLeaseDuration: leaseDuration,
    leaderElectRenewDeadline: renewDeadline,
    leaderElectRetryPeriod: retryPeriod,
  } = flags;
  if (leaseDuration <= renewDeadline || renewDeadline <= retryPeriod) {
    throw new InputError(
      '--leader-elect-lease-duration must exceed --leader-elect-renew-deadline, and that must exceed --leader-elect-retry-period',
    );
  }
  const connection = findConnection(flags, env, UNATTENDED_SIGN_IN_LIMIT);
  const namespace = flags.leaderElectNamespace ?? connection.namespace;
  return {
    connection,
    policyFile: flags.policy,
    policyConfigMap: flags.policyConfigmap,
    dryRun: flags.dryRun ?? false,
    listen: flags.listen,
    watchLifetime: flags.watchTimeout,
    leaderElect: flags.leaderElect ?? false,
    lease: { namespace, name: flags.leaderElectResourceName, leaseDuration, renewDeadline, retryPeriod },
    alertmanager: {
      urls: flags.alertmanagerUrl ?? [],
      caFile: flags.alertmanagerCaFile,
      certFile: flags.alertmanagerCertFile,
      keyFile: flags.alertmanagerKeyFile,
      tokenFile: flags.alertmanagerTokenFile,
    },
  };
}

export function addRun(program: Command, terminal: Terminal): void {
  withConnectionFlags(program.command('run'))
    .description('run the controller: remove orphaned taints, and explain stuck pods')
    .addOption(new Option('--policy <file>', 'the policy, reloaded when it changes').conflicts('policyConfigmap'))
    .option('--policy-configmap <namespace/name>', 'watch the policy in this ConfigMap', configMapName)
    .option('--dry-run', 'judge, log and export metrics, but change no Node or Pod')
    .addOption(parsed('--listen <host:port>', 'where to serve /metrics, /healthz and /readyz', listenAddress, ':8080'))
    .addOption(new Option('--log-level <level>', 'the least that is logged').choices(LOG_LEVELS).default('info'))
    .addOption(
      parsed(
        '--watch-timeout <duration>',
        'renew each watch this often; a frozen one is noticed soon after',
        duration,
        '1m',
      ),
    )
    .option('--leader-elect', 'write only while holding a Lease, so that several replicas can run')
    .option('--leader-elect-namespace <namespace>', "the Lease's namespace (default: the pod's or the context's)")
    .option('--leader-elect-resource-name <name>', "the Lease's name", OUR_NAME)
    .addOption(
      parsed('--leader-elect-lease-duration <duration>', 'how long others wait for a silent leader', duration, '15s'),
    )
    .addOption(
      parsed('--leader-elect-renew-deadline <duration>', 'how long a leader goes on without renewing', duration, '10s'),
    )
    .addOption(
      parsed('--leader-elect-retry-period <duration>', 'how often to renew, or try for the Lease', duration, '2s'),
    )
    .option('--alertmanager-url <url>', 'push alerts to this Alertmanager (repeatable)', repeated)
    .option('--alertmanager-ca-file <file>', "the CA that signed Alertmanager's certificate")
    .option('--alertmanager-cert-file <file>', 'a client certificate for Alertmanager')
    .option('--alertmanager-key-file <file>', 'the key of that certificate')
    .option('--alertmanager-token-file <file>', 'a bearer token for Alertmanager')
    .addHelpText(
      'after',
      '\nExamples:\n  taintwarden run --dry-run --listen 127.0.0.1:8080\n  taintwarden run --policy-configmap taintwarden/taintwarden-policy --leader-elect',
    )
    .action(async (flags: RunFlags) => {
      // Otherwise V8 guesses that what a diagnosis makes will last, and in a flood collects the whole heap twice a second.
      setFlagsFromString('--no-allocation-site-pretenuring');
      const logger = createLogger(flags.logLevel, terminal.stdout);
      const settings = settingsFrom(flags, terminal.env);
      const stopping = terminal.interruption();
      await runController(settings, terminal.clock, logger, stopping);
      if (stopping.reason instanceof Error)
        throw new InputError(`stopped, because the log cannot be written: ${stopping.reason.message}`);
    });
}
