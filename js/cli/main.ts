#!/usr/bin/env node
import { version } from '../../package.json';
import { runAssetsCommand } from './assets.ts';
import { runCheckCommand } from './check.ts';
import { InputError } from './input.ts';
import { EXIT_CODE, replaceControlCharacters } from './results.ts';
import { runValidateCommand } from './validate.ts';

const USAGE = `Usage:
  pyfence check FILE... --policy RULES   Check Python files against a rule file
      --preset NAME                      A built-in policy, in place of --policy
      --profile NAME                     A profile other than the default one
      --mode auto|eval|exec              Statements or one expression (default: auto)
      --names A,B                        The variables and functions that the code will be given
      --json                             Print the results as JSON
  pyfence validate FILE...               Validate exercise files and notebooks (.ipynb)
      --notebook                         Read notebooks whatever the files are called
      --json                             Print the results as JSON
  pyfence assets DIR                     Copy what a browser loads into DIR
      --packages A,B                     Also copy these packages and their dependencies, to DIR/packages
      --packages-url URL                 Where their lock file and wheels are (default: Pyodide's CDN)
  pyfence --version

A FILE of - is standard input.
Exit status: 0 if every file passes, 1 if one does not, 2 if the command or a file could not be used.`;

const COMMANDS = new Map(
  Object.entries({ check: runCheckCommand, validate: runValidateCommand, assets: runAssetsCommand }),
);

async function main(args: string[]): Promise<number> {
  const [name, ...rest] = args;
  if (args.includes('--help') || args.includes('-h') || name === '--version') {
    console.log(name === '--version' ? version : USAGE);
    return EXIT_CODE.ok;
  }
  const command = COMMANDS.get(name ?? '');
  if (!command) throw new InputError(`${name === undefined ? 'no command' : `unknown command '${name}'`}\n\n${USAGE}`);
  return command(rest);
}

process.exitCode = await main(process.argv.slice(2)).catch((error: Error) => {
  console.error(replaceControlCharacters(`pyfence: ${error.message}`));
  return EXIT_CODE.inputError;
});
