import { fileURLToPath } from 'node:url';

/** The Node that the image runs, for the base image that its test makes. The one on PATH may be older. */
export const imageNodeToolset = {
  folder: fileURLToPath(new URL('../../.cache/programs/node-24', import.meta.url)),
  programs: ['node'],
  packages: ['nodejs=24.16.0'],
  exact: true,
};
