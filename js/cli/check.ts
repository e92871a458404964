import { parseArgs } from 'node:util';
import { type Guard, loadGuard, type Mode, type Policy, presets } from '../guard.ts';
import { InputError } from './input.ts';
import { processFiles, replaceControlCharacters } from './results.ts';
import { readPolicy } from './rules.ts';

const OPTIONS = {
  policy: { type: 'string', multiple: true },
  preset: { type: 'string', multiple: true },
  profile: { type: 'string' },
  mode: { type: 'string' },
  names: { type: 'string', multiple: true },
  json: { type: 'boolean' },
} as const;

async function selectPolicy(guard: Guard, paths: string[] = [], presetNames: string[] = []): Promise<Policy> {
  // Accepting several and using the last would silently drop the DENY rules of the others.
  if (paths.length + presetNames.length !== 1) throw new InputError('give one --policy RULES or one --preset NAME');
  if (paths[0] !== undefined) {
    const { policy, warnings } = await readPolicy(guard, paths[0]);
    for (const warning of warnings) console.error(replaceControlCharacters(`warning: ${warning}`));
    return policy;
  }
  const [, rules] = Object.entries(presets).find(([name]) => name === presetNames[0]) ?? [];
  if (rules) return guard.parsePolicy(rules);
  throw new InputError(`unknown preset '${presetNames[0]}'; the presets are ${Object.keys(presets).join(', ')}`);
}

export async function runCheckCommand(args: string[]): Promise<number> {
  const { values, positionals: files } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  if ([...files, ...(values.policy ?? [])].filter((file) => file === '-').length > 1) {
    throw new InputError('standard input can be read only once');
  }
  const policy = await selectPolicy(await loadGuard(), values.policy, values.preset);
  const { profile, mode } = values;
  if (policy.resolve({ profile }).state === 'unguarded') {
    console.error('warning: the profile is unguarded, so every file passes unchecked');
  }
  const names = values.names?.flatMap((list) => list.split(',').map((name) => name.trim()));
  return processFiles(files, values.json, (source) => policy.check(source, { profile, mode: mode as Mode, names }));
}
