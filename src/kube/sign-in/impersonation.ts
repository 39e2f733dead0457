import type { OutgoingHttpHeaders } from 'node:http';
import { InputError } from '../../text/input-error.ts';
import type { UserFields } from '../kubeconfig-fields.ts';

export interface ImpersonationFlags {
  readonly as?: string;
  readonly asGroup?: readonly string[];
}

/** Node writes a header's characters as single bytes, and the server reads UTF-8. */
function headerValue(text: string): string {
  if (/\p{Cc}/u.test(text)) throw new InputError(`cannot act as ${JSON.stringify(text)}: it holds a control character`);
  return Buffer.from(text).toString('latin1');
}

function extraHeader(key: string): string {
  const escaped = encodeURIComponent(key).replace(/[()]/g, (mark) => (mark === '(' ? '%28' : '%29'));
  return `Impersonate-Extra-${escaped}`;
}

/** Each flag replaces its own field of the kubeconfig, and leaves the others. */
export function impersonationHeaders(user: UserFields, flags: ImpersonationFlags): OutgoingHttpHeaders {
  const details = Object.entries({
    'Impersonate-Uid': user['as-uid'] ? [user['as-uid']] : [],
    'Impersonate-Group': flags.asGroup ?? user['as-groups'],
    ...Object.fromEntries(Object.entries(user['as-user-extra'] ?? {}).map(([key, all]) => [extraHeader(key), all])),
  }).flatMap(([header, values]) => (values?.length ? [[header, values.map(headerValue)] as const] : []));
  const name = flags.as || user.as;
  if (name) return { 'Impersonate-User': headerValue(name), ...Object.fromEntries(details) };
  if (details.length === 0) return {};
  throw new InputError(
    flags.asGroup
      ? '--as-group needs a user to act as. Pass --as too'
      : 'the kubeconfig has as-groups, as-uid or as-user-extra, but no user to act as. Add "as", or pass --as',
  );
}
