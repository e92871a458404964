// Bundled as /internals/internals.js, for the tests that need a real worker or the Cache API without a Sandbox.
export { downloadFile } from '../../js/assets/download.ts';
export { BrowserHost } from '../../js/host/browser/browser-host.ts';
export { WorkerProvider } from '../../js/pool/provider.ts';
export { encode } from '../../js/protocol/codec/encode.ts';
export { createCheck } from '../../js/sandbox/grading/report.ts';
export { createFailedVerdict, createSubmissionVerdict } from '../../js/sandbox/grading/verdict.ts';
