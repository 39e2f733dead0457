// The gcp and azure auth-providers of older kubeconfigs: a saved token, and a command that prints a new one.
import { parseTime, SECOND } from '../../text/time.ts';
import type { ProviderConfig } from '../kubeconfig-fields.ts';
import { bearer, type Method, type Setting } from './method.ts';
import { runPlugin } from './plugin-process.ts';
import { type Grant, renewing } from './renewal.ts';

/** `path` is written as {.credential.access_token}. */
function textAt(json: string, path: string): string | undefined {
  try {
    const found = (path.match(/[^{}.]+/g) ?? []).reduce((value, key) => value[key], JSON.parse(json));
    return typeof found === 'string' ? found : undefined;
  } catch {
    return undefined;
  }
}

export function tokenCommand(config: ProviderConfig, setting: Setting): Method {
  const { 'cmd-path': command, 'cmd-args': args = '', 'expires-on': expiresOn } = config;
  const description = `the access-token in ${setting.entry.file}`;
  const advice = 'Get a new kubeconfig, which will use an exec plugin';
  let saved = config['access-token'];

  async function obtain(stop: AbortSignal): Promise<Grant> {
    const token = saved;
    saved = undefined;
    const expiresAt = parseTime(config.expiry) ?? (expiresOn ? Number(expiresOn) * SECOND : undefined);
    if (token && (expiresAt === undefined || Date.now() < expiresAt))
      return { authorization: bearer(token, description), expiresAt };
    if (!command) throw new Error(`${description} is no longer good. ${advice}`);
    const output = await runPlugin(
      { command, args: args.match(/\S+/g) ?? [], env: setting.env, interactive: false, silent: setting.silent },
      stop,
    );
    return {
      authorization: bearer(
        textAt(output, config['token-key'] ?? '{.access_token}') ?? '',
        `the token from ${command}`,
      ),
      expiresAt: parseTime(textAt(output, config['expiry-key'] ?? '{.token_expiry}')),
    };
  }

  return { description, advice, proof: renewing(`the plugin ${command}`, setting, obtain) };
}
