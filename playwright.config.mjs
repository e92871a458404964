import { getBrowserOptions } from './scripts/support/browsers.ts';

export default {
  testDir: 'e2e',
  // One worker keeps two cores only about 60% busy.
  workers: 2,
  // These only end a test that hangs. Timings are measured in bench/.
  timeout: 300_000,
  expect: { timeout: 60_000 },
  forbidOnly: true,
  reporter: [['dot'], ['json', { outputFile: 'build/browser-tests.json' }]],
  projects: Object.entries(getBrowserOptions()).map(([name, { channel, ...launchOptions }]) => ({
    name,
    use: { browserName: name, channel, launchOptions },
  })),
};
