// The certificate authorities to trust where a kubeconfig names none.
import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import tls from 'node:tls';

/** Where Linux distributions keep their bundle. The first that exists counts. */
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/tls/cacert.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];

function certificatesIn(file: string): string[] {
  try {
    return readFileSync(file, 'latin1').match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  } catch {
    return [];
  }
}

function filesIn(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

/** As in Go, SSL_CERT_FILE replaces the system's bundle, SSL_CERT_DIR its folders, and what is missing is skipped. */
export function systemAuthorities(env: NodeJS.ProcessEnv): string[] {
  const { SSL_CERT_FILE: bundle, SSL_CERT_DIR: folders, NODE_EXTRA_CA_CERTS: extra } = env;
  const authorities = [
    ...((bundle ? [bundle] : BUNDLES).map(certificatesIn).find(({ length }) => length > 0) ?? []),
    ...(folders ? folders.split(delimiter) : FOLDERS).flatMap(filesIn).flatMap(certificatesIn),
    // Node's own list stands in for the stores of macOS and Windows.
    ...(bundle && folders ? [] : tls.rootCertificates),
    ...(extra ? certificatesIn(extra) : []),
  ];
  return [...new Set(authorities)];
}
