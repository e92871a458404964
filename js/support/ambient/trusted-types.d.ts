// Not yet in TypeScript's DOM library. The results are objects that the DOM accepts in place of strings.
// eslint-disable-next-line no-var
declare var trustedTypes:
  | { createPolicy<Rules extends Record<string, (input: string) => string>>(name: string, rules: Rules): Rules }
  | undefined;
