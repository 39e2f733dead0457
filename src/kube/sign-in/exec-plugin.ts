// The ExecCredential protocol: what a credential plugin is told, and what it must answer.
import { basename } from 'node:path';
import { isatty } from 'node:tty';
import * as z from 'zod';
import { parseTime } from '../../text/time.ts';
import { kubeconfigDocument } from '../kubeconfig.ts';
import { besideFile, checked, type ExecFields, optionalText } from '../kubeconfig-fields.ts';
import { bearer, checkKeyPair, type Method, type Setting } from './method.ts';
import { runPlugin } from './plugin-process.ts';
import { type Grant, renewing } from './renewal.ts';

const VERSIONS = ['client.authentication.k8s.io/v1', 'client.authentication.k8s.io/v1beta1'];
const CLUSTER_EXTENSION = 'client.authentication.k8s.io/exec';

const answerFields = z.object({
  apiVersion: optionalText,
  kind: optionalText,
  status: z
    .object({
      token: optionalText,
      clientCertificateData: optionalText,
      clientKeyData: optionalText,
      expirationTimestamp: optionalText,
    })
    .nullish(),
});

function isInteractive({ interactiveMode = 'IfAvailable' }: ExecFields, plugin: string): boolean {
  if (!['Never', 'IfAvailable', 'Always'].includes(interactiveMode))
    throw new Error(`the interactiveMode of ${plugin} must be Never, IfAvailable or Always`);
  if (interactiveMode === 'Always' && !isatty(0))
    throw new Error(`${plugin} needs a terminal (interactiveMode: Always), and standard input is not one`);
  return interactiveMode !== 'Never' && isatty(0);
}

function clusterInfo({ cluster, authority }: Setting): object {
  const ca = authority();
  return {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'],
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'] || undefined,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster['proxy-url'],
    'disable-compression': cluster['disable-compression'] || undefined,
    config: cluster.extensions?.find(({ name }) => name === CLUSTER_EXTENSION)?.extension ?? null,
  };
}

function answerIn(output: string, plugin: string): z.output<typeof answerFields> {
  try {
    // kubectl takes YAML as well as JSON.
    const answer = checked(answerFields, kubeconfigDocument(output)?.toJS());
    if ((answer.kind ?? 'ExecCredential') === 'ExecCredential') return answer;
  } catch {
    // Told below, without the output, which may hold a token.
  }
  throw new Error(`${plugin} printed ${output.trim() ? 'something other than an' : 'no'} ExecCredential`);
}

function grantIn(output: string, { apiVersion }: ExecFields, plugin: string): Grant {
  const answer = answerIn(output, plugin);
  if (answer.apiVersion !== apiVersion) {
    throw new Error(
      `${plugin} answered in ${answer.apiVersion ?? 'no apiVersion'}, but the kubeconfig asks for ${apiVersion}. Update the plugin or the kubeconfig`,
    );
  }
  const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = answer.status ?? {};
  if (cert || key) checkKeyPair({ cert, key }, `the answer of ${plugin}`);
  else if (!token) throw new Error(`${plugin} gave neither a token nor a certificate`);
  const expiresAt = parseTime(expirationTimestamp);
  if (expirationTimestamp && expiresAt === undefined)
    throw new Error(`${plugin} gave an expirationTimestamp that is not a time`);
  return { authorization: token && bearer(token, `the token from ${plugin}`), cert, key, expiresAt };
}

export function execPlugin(exec: ExecFields, setting: Setting): Method {
  const { apiVersion = '', command: given = '' } = exec;
  const { file } = setting.entry;
  // A bare name is looked for on PATH.
  const command = basename(given) === given ? given : besideFile(file, given);
  const plugin = `the plugin ${command}`;

  async function obtain(stop: AbortSignal): Promise<Grant> {
    if (!command) throw new Error(`its exec section in ${file} has no command`);
    if (!VERSIONS.includes(apiVersion))
      throw new Error(`the apiVersion of its exec section in ${file} must be ${VERSIONS.join(' or ')}`);
    const interactive = isInteractive(exec, plugin) && !setting.silent;
    const spec = { cluster: exec.provideClusterInfo ? clusterInfo(setting) : undefined, interactive };
    const env = {
      ...setting.env,
      ...Object.fromEntries((exec.env ?? []).map(({ name, value = '' }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
    };
    const invocation = {
      command,
      args: exec.args ?? [],
      env,
      interactive,
      installHint: exec.installHint,
      silent: setting.silent,
    };
    return grantIn(await runPlugin(invocation, stop), exec, plugin);
  }

  return {
    description: `the credentials from ${plugin}`,
    advice: 'Log in again with that tool, and check that its account is meant for this cluster',
    proof: renewing(plugin, setting, obtain),
  };
}
