// Chooses a proxy by Go's rules, which differ from curl's and npm's in the forms that NO_PROXY takes.
import { BlockList, isIP } from 'node:net';
import { domainToASCII } from 'node:url';
import { InputError } from '../text/input-error.ts';

export interface Endpoint {
  readonly host: string;
  readonly port: number;
}

const ALWAYS_DIRECT = ['127.0.0.0/8', '::1'];

export function endpointOf({ hostname, port, protocol }: URL): Endpoint {
  const usualPort = { 'http:': 80, 'https:': 443 }[protocol] ?? 1080;
  return { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port) || usualPort };
}

function isWithin(host: string, network: string, prefix?: string): boolean {
  const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 4 ? 'ipv4' : 'ipv6');
  const bits = familyOf(network) === 'ipv4' ? 32 : 128;
  if (!isIP(host) || !isIP(network) || Number(prefix) > bits) return false;
  const range = new BlockList();
  range.addSubnet(network, Number(prefix ?? bits), familyOf(network));
  return range.check(host, familyOf(host));
}

function exempts(rule: string, { host, port }: Endpoint): boolean {
  if (rule === '*') return true;
  const [, network, prefix] = /^(.+)\/(\d+)$/.exec(rule) ?? [];
  if (network) return isWithin(host, network, prefix);
  const [, name = rule, onlyPort] = /^\[(.+)\]:(\d*)$/.exec(rule) ?? /^([^:]*):(\d*)$/.exec(rule) ?? [];
  if (onlyPort && Number(onlyPort) !== port) return false;
  if (isIP(host)) return isWithin(host, name);
  const domain = name.replace(/^\*?\./, '');
  const ascii = domainToASCII(domain);
  // With a leading dot, it stands for the subdomains alone.
  return ascii !== '' && (host.endsWith(`.${ascii}`) || (domain === name && host === ascii));
}

/** `source` names the setting. The value is never quoted, since it may hold a password. */
export function proxyUrl(text: string, source: string): URL {
  const full = text.includes('://') ? text : `http://${text}`;
  if (/^(https?|socks(4a?|5h?)?):\/\/[^/]/i.test(full) && URL.canParse(full)) return new URL(full);
  throw new InputError(`${source} must be a URL that starts with http://, https:// or socks5://`);
}

export function proxyFromEnvironment(target: URL, env: NodeJS.ProcessEnv): URL | undefined {
  const setting = (name: string): string | undefined => env[name] || env[name.toLowerCase()];
  const variable = target.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const proxy = setting(variable);
  const endpoint = endpointOf(target);
  if (!proxy || endpoint.host === 'localhost') return undefined;
  const rules = [...ALWAYS_DIRECT, ...(setting('NO_PROXY') ?? '').toLowerCase().split(',')];
  return rules.some((rule) => exempts(rule.trim(), endpoint)) ? undefined : proxyUrl(proxy, variable);
}

/** Without its user and password. */
export function proxyName({ protocol, host }: URL): string {
  return `${protocol}//${host}`;
}
