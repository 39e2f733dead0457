// The bundler defines this from package.json. It is absent when tests import the source.
declare const BUILD_VERSION: string | undefined;

export const VERSION: string = typeof BUILD_VERSION === 'string' ? BUILD_VERSION : 'unbundled';
export const USER_AGENT = `taintwarden/${VERSION}`;
