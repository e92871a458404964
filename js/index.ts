// `pyfence`: runs untrusted Python in a web page.
export { createSandbox, type SandboxOptions } from './create-sandbox.ts';
export { ConfigSyntaxError, loadGuard, presets } from './guard.ts';
export type { Limits, Mode, Violation } from './guard.ts';
export type { IoTest, Kind } from './guard/test-suite.ts';
export { PythonObject } from './protocol/codec/python-object.ts';
export type { Display } from './protocol/display.ts';
export type {
  Check,
  CheckStatus,
  ErrorCause,
  GradeOptions,
  Report,
  SubmissionOptions,
} from './sandbox/grading/types.ts';
export type { SolvedExercise, Verification } from './sandbox/grading/verify.ts';
export type { CellOptions, Kernel, KernelOptions } from './sandbox/kernel/kernel.ts';
export type { MapOptions, Packages, RunError, RunOptions, RunResult, Status } from './sandbox/run/types.ts';
export type { Sandbox } from './sandbox/sandbox.ts';
export type { DeclaredTool, ReadLine, Tool } from './sandbox/tools/declarations.ts';
