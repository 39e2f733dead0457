// Picks the way of signing in that a kubeconfig's user describes, in kubectl's order.
import { readFileSync } from 'node:fs';
import { decodeText } from '../../text/decode.ts';
import { SignInError } from '../api-error.ts';
import { besideFile, pemOf, type UserFields } from '../kubeconfig-fields.ts';
import { execPlugin } from './exec-plugin.ts';
import { bearer, checkKeyPair, type Method, type Proof, type Setting } from './method.ts';
import { oidc } from './oidc.ts';
import { tokenCommand } from './token-command.ts';

const GET_ANOTHER = 'It may have expired, or be for another cluster: log in again, or get a new kubeconfig';

function anonymous(advice: string): Method {
  return { description: 'a request without credentials', advice, proof: () => ({}) };
}

/** While the file cannot be read, as in the middle of a rotation, the last token serves. */
function tokenFile(path: string, fallback: string | undefined): Method {
  let authorization = fallback && `Bearer ${fallback.trim()}`;
  return {
    description: `the token in ${path}`,
    advice: GET_ANOTHER,
    proof(): Proof {
      try {
        authorization = bearer(decodeText(readFileSync(path)), `the token file ${path}`);
      } catch (error) {
        if (!authorization) throw error;
      }
      return { authorization };
    },
  };
}

function headerMethod(user: UserFields, setting: Setting): Method | undefined {
  const { token, username, password = '', 'auth-provider': provider } = user;
  const { file } = setting.entry;
  const config = provider?.config ?? {};
  const path = user.tokenFile ?? user['token-file'] ?? config.tokenFile;
  if (path) return tokenFile(besideFile(file, path), token);
  if (token) {
    const description = `the token in ${file}`;
    return { description, advice: GET_ANOTHER, proof: () => ({ authorization: bearer(token, description) }) };
  }
  if (username) {
    const authorization = `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
    return { description: `the password in ${file}`, advice: GET_ANOTHER, proof: () => ({ authorization }) };
  }
  if (provider?.name === 'oidc') return oidc(config, setting);
  if (provider?.name === 'gcp' || provider?.name === 'azure') return tokenCommand(config, setting);
  return undefined;
}

/** A certificate goes with whatever else the user has. Its files are read each time, since they rotate too. */
function withCertificate(user: UserFields, file: string, other: Method | undefined): Method {
  let checkedPair: Proof = {};
  return {
    description: other?.description ?? `the client certificate in ${file}`,
    advice: other?.advice ?? GET_ANOTHER,
    async proof(): Promise<Proof> {
      const pair = { cert: pemOf(file, user, 'client-certificate'), key: pemOf(file, user, 'client-key') };
      if (pair.cert !== checkedPair.cert || pair.key !== checkedPair.key) checkKeyPair(pair, `the user in ${file}`);
      checkedPair = pair;
      return { ...(await other?.proof()), ...pair };
    },
  };
}

/** Without a user, nothing is sent. */
export function signInMethod(user: UserFields | undefined, setting: Setting): Method {
  if (!user) return anonymous('Credentials are sent only to an https:// server');
  const { name, file } = setting.entry;
  const method = headerMethod(user, setting);
  if (user['client-certificate'] || user['client-certificate-data']) return withCertificate(user, file, method);
  if (method) return method;
  if (user.exec) return execPlugin(user.exec, setting);
  const provider = user['auth-provider']?.name;
  if (provider)
    throw new SignInError(name, `the auth-provider "${provider}" is unknown. Use an exec plugin in ${file}`);
  return anonymous(`Give this context a user with credentials in ${file}`);
}
