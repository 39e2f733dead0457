// The oidc auth-provider: an ID token that is refreshed when it expires, and saved for the next program.
import { statSync } from 'node:fs';
import { messageOf } from '../../text/input-error.ts';
import { printable } from '../../text/printable.ts';
import { SECOND } from '../../text/time.ts';
import { entryNamed, fieldsOf, readKubeconfig } from '../kubeconfig.ts';
import { type ProviderConfig, userFields } from '../kubeconfig-fields.ts';
import { refreshTokens } from './identity-provider.ts';
import { bearer, type Method, type Setting } from './method.ts';
import { type Grant, renewing } from './renewal.ts';
import { saveTokens } from './save-tokens.ts';

/** So that a token does not expire on its way. */
const MARGIN = 10 * SECOND;

function expiryOf({ 'id-token': token = '' }: ProviderConfig): number {
  try {
    return JSON.parse(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString()).exp * SECOND - MARGIN || 0;
  } catch {
    return 0;
  }
}

function savedConfig({ entry }: Setting): ProviderConfig {
  try {
    // A pipe can be read only once.
    if (!statSync(entry.file).isFile()) return {};
    const current = entryNamed(readKubeconfig([entry.file]).users, entry.name);
    return (current && fieldsOf(current, userFields)['auth-provider']?.config) ?? {};
  } catch {
    return {};
  }
}

export function oidc(initial: ProviderConfig, setting: Setting): Method {
  const { name, file } = setting.entry;
  let config = initial;
  let lastSaved = initial;

  /** A refresh token may be good for one use, and kubectl may have used it since we started. */
  function adoptNewerLogin(): void {
    const saved = savedConfig(setting);
    const same = (key: string): boolean => saved[key] === lastSaved[key];
    if (!same('idp-issuer-url') || !same('client-id') || (same('id-token') && same('refresh-token'))) return;
    config = saved;
    lastSaved = saved;
  }

  async function refresh(stop: AbortSignal): Promise<void> {
    const tokens = await refreshTokens(config, setting, stop);
    config = { ...config, ...tokens };
    try {
      await saveTokens(setting.entry, tokens);
      lastSaved = config;
    } catch (error) {
      const warning = `warning: cannot save the refreshed login of "${name}" in ${file}: ${messageOf(error)}. You may have to log in again next time`;
      process.stderr.write(`${printable(warning)}\n`);
    }
  }

  async function obtain(stop: AbortSignal): Promise<Grant> {
    adoptNewerLogin();
    if (expiryOf(config) <= Date.now()) await refresh(stop);
    return { authorization: bearer(config['id-token'] ?? '', 'the id-token'), expiresAt: expiryOf(config) };
  }

  return {
    description: `the OIDC id-token for ${file}`,
    advice: 'Log in again, and check that the cluster trusts this issuer and client-id',
    proof: renewing('the identity provider', setting, obtain),
  };
}
