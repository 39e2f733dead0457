// Bundles the program into one file, which halves its memory and leaves the image without node_modules.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const { version } = JSON.parse(readFileSync(`${root}package.json`, 'utf8'));

/** Stands in for modules that would cost 20 MiB just by being loaded. */
const standIns = {
  name: 'stand-ins',
  setup({ onResolve, onLoad }) {
    const standIn = (path, contents) => ({ path, namespace: 'stand-in', pluginData: contents });
    // KubeConfig needs these two only for the library's generated clients, which we do not use.
    onResolve({ filter: /^(node-fetch|\.\/gen\/index\.js)$/ }, ({ path, importer }) =>
      /client-node.dist.config\.js$/.test(importer) ? standIn(path, 'module.exports = {};') : undefined,
    );
    // An import reads every export, and one of these loads Node's WebSocket client. A require() does not.
    onResolve({ filter: /^node:http$/ }, ({ path, kind }) =>
      kind === 'import-statement' ? standIn(path, `module.exports = require('${path}');`) : undefined,
    );
    onLoad({ filter: /./, namespace: 'stand-in' }, ({ pluginData }) => ({ contents: pluginData }));
  },
};

await build({
  absWorkingDir: root,
  entryPoints: ['src/main.ts'],
  outfile: process.argv[2] ?? 'dist/taintwarden.js',
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  // V8 keeps the source text in memory. Identifiers stay, so that profiles can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  define: { BUILD_VERSION: JSON.stringify(version) },
  banner: {
    js: [
      '#!/usr/bin/env node',
      // The CommonJS libraries in the bundle call require() for Node's own modules.
      "import { createRequire as createBundleRequire } from 'node:module';",
      'const require = createBundleRequire(import.meta.url);',
    ].join('\n'),
  },
  plugins: [standIns],
  logLevel: 'warning',
});
