// Bundles the program into one file, which halves its memory and leaves the image without node_modules.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const { version } = JSON.parse(readFileSync(`${root}package.json`, 'utf8'));

/** An import reads every export, and one of node:http's loads Node's WebSocket client. A require() does not. */
const requireHttp = {
  name: 'require-http',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:http$/ }, ({ path, kind }) =>
      kind === 'import-statement' ? { path, namespace: 'required' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'required' }, ({ path }) => ({
      contents: `module.exports = require('${path}');`,
    }));
  },
};

/** The script and the style sheet of `status -o html`, as text. */
async function pageAssets() {
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: ['src/page/main.ts', 'src/page/style.css'],
    outdir: 'page',
    bundle: true,
    minify: true,
    write: false,
  });
  const [script, style] = outputFiles.map(({ text }) => text);
  return { script, style };
}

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
  define: { BUILD_VERSION: JSON.stringify(version), BUILD_PAGE: JSON.stringify(await pageAssets()) },
  banner: {
    js: [
      '#!/usr/bin/env node',
      // The CommonJS libraries in the bundle call require() for Node's own modules.
      "import { createRequire as createBundleRequire } from 'node:module';",
      'const require = createBundleRequire(import.meta.url);',
    ].join('\n'),
  },
  plugins: [requireHttp],
  logLevel: 'warning',
});
