import { afterAll, afterEach, beforeAll } from 'vitest';
import { startControlPlane } from './control-plane.ts';
import { eventually } from './wait.ts';
import { install } from './warden.ts';

/** One control plane for a suite, emptied after each test. */
export function useInstallation(options = {}) {
  const installation = {
    freed: (name) => eventually(async () => !(await installation.hasHardTaint(name))),
    /** The first line of the log that has these fields, once there is one. */
    logged: (controller, fields) => eventually(() => controller.logs(fields)[0] ?? false),
  };
  beforeAll(async () => Object.assign(installation, await install(await startControlPlane(options))));
  afterEach(() => installation.reset());
  afterAll(() => installation.plane?.stop());
  return installation;
}
