// Reads a rule file with the files that it includes. Variables come from the environment.
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { ConfigSyntaxError, type Guard, type Policy, type PolicyMessage } from '../guard.ts';
import { InputError, readText } from './input.ts';

const VARIABLES = { ...process.env };

/** Parses `text` without includes, so that the guard reports the name of each as missing. */
function listIncludes(guard: Guard, text: string): string[] {
  const names: string[] = [];
  // The error count is capped, so repeat with the known names supplied until there are no new ones.
  for (;;) {
    try {
      guard.parsePolicy(text, { includes: Object.fromEntries(names.map((name) => [name, ''])), variables: VARIABLES });
      return names;
    } catch (error) {
      if (!(error instanceof ConfigSyntaxError)) throw error;
      const missingNames = error.errors.flatMap(({ missingInclude }) => missingInclude || []);
      const newNames = new Set(missingNames).difference(new Set(names));
      if (newNames.size === 0) return names;
      names.push(...newNames);
    }
  }
}

/** The guard's messages for these two errors refer to options of `parsePolicy`, which a command line does not have. */
function formatMessage({ message, missingInclude, unsetVariable }: PolicyMessage): string {
  if (missingInclude !== undefined) return `include '${missingInclude}' not found`;
  if (unsetVariable === undefined) return message;
  return `variable '${unsetVariable}' is not set: set it in the environment, or write \${${unsetVariable}:-default}`;
}

/** `warnings` are lines to print. Includes are relative to the file that names them. */
export async function readPolicy(guard: Guard, path: string): Promise<{ policy: Policy; warnings: string[] }> {
  const main = { path, text: await readText(path) };
  // Keyed by the name in the include line, like `PolicyMessage.file`.
  const files = new Map([['', main]]);
  const readErrors: string[] = [];
  for (const file of files.values()) {
    for (const name of listIncludes(guard, file.text)) {
      const target = isAbsolute(name) ? name : join(dirname(file.path), name);
      const loadedFile = files.get(name);
      if (loadedFile && resolve(loadedFile.path) !== resolve(target)) {
        throw new InputError(`${file.path}: include "${name}" means both ${loadedFile.path} and ${target}; rename one`);
      }
      if (loadedFile) continue;
      await readText(resolve(target)).then(
        (text) => files.set(name, { path: target, text }),
        (error: InputError) => readErrors.push(error.message),
      );
    }
  }

  const formatDiagnostic = (diagnostic: PolicyMessage): string =>
    `${files.get(diagnostic.file)?.path ?? diagnostic.file}:${diagnostic.line}: ${formatMessage(diagnostic)}`;
  const includes = Object.fromEntries([...files].slice(1).map(([name, { text }]) => [name, text]));
  try {
    const policy = guard.parsePolicy(main.text, { includes, variables: VARIABLES });
    return { policy, warnings: policy.warnings.map(formatDiagnostic) };
  } catch (error) {
    if (!(error instanceof ConfigSyntaxError)) throw error;
    throw new InputError(['the policy has errors', ...error.errors.map(formatDiagnostic), ...readErrors].join('\n  '));
  }
}
