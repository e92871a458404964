// Locates the system's browsers. Playwright downloads none.
import { existsSync } from 'node:fs';
import { fail, findOnPath } from './toolchain.ts';

function findBrowser(variable: string, programs: string[]): string {
  const configuredPath = process.env[variable];
  if (configuredPath !== undefined && !existsSync(configuredPath)) {
    fail(`${variable} is set to ${configuredPath}, which does not exist.`);
  }
  return (
    configuredPath ??
    programs.map(findOnPath).find(Boolean) ??
    fail(`Install ${programs[0]} (apt-get install ${programs[0]}), or set ${variable} to its path.`)
  );
}

/** Playwright's launch options for each browser. */
export const getBrowserOptions = () => ({
  chromium: {
    executablePath: findBrowser('CHROMIUM', ['chromium', 'chromium-browser', 'google-chrome']),
    args: ['--disable-gpu', '--disable-quic'],
  },
  firefox: { executablePath: findBrowser('FIREFOX', ['firefox-esr', 'firefox']), channel: 'moz-firefox' },
});
