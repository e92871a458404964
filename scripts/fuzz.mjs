// Usage: npm run fuzz [-- seconds target...]
import { runFuzzers } from './test/fuzzers.ts';

const args = process.argv.slice(2);
const seconds = args.find((argument) => /^\d+$/.test(argument));
runFuzzers({
  seconds: seconds ? Number(seconds) : undefined,
  targets: args.filter((argument) => argument !== seconds),
});
