// A Sandbox with the built guard, a FakeHost and a mocked clock.
import type { TestContext } from 'node:test';
import type * as guardModule from '../../../js/guard.ts';
import { Sandbox, type SandboxSettings } from '../../../js/sandbox/sandbox.ts';
import { type MockClock, mockClock } from './clock.ts';
import { FakeHost, type RequestHandler } from './fake-host.ts';

const { loadGuard, presets } = (await import(import.meta.resolve('../../../dist/guard.js'))) as typeof guardModule;
const guard = await loadGuard();

export { presets };

export function openSandbox(
  context: TestContext,
  handleRequest: RequestHandler,
  settings: SandboxSettings = {},
  concurrency = 1,
): { sandbox: Sandbox; host: FakeHost; clock: MockClock } {
  const [clock, host] = [mockClock(context), new FakeHost(handleRequest)];
  host.concurrency = concurrency;
  const sandbox = new Sandbox(guard, host, { policy: presets.python, timeZone: 'UTC', ...settings });
  context.after(() => sandbox.close());
  return { sandbox, host, clock };
}
