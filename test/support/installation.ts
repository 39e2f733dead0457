import { afterAll, afterEach, beforeAll } from 'vitest';
import { startControlPlane } from './control-plane.ts';
import { install } from './warden.ts';

/** One control plane for a suite, emptied after each test. */
export function useInstallation(options = {}) {
  const installation = {};
  beforeAll(async () => Object.assign(installation, await install(await startControlPlane(options))));
  afterEach(() => installation.reset());
  afterAll(() => installation.plane?.stop());
  return installation;
}
