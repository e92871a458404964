// Runs in the page. The command line's options, which run.mjs puts in the page's URL.
const parameters = new URLSearchParams(location.search);
const rowPattern = new RegExp(parameters.get('rows') ?? '', 'i');

export const isQuick = parameters.has('quick');

/** Each is served at `/<name>/`. `baseline` is the build that PYFENCE_BASELINE names. */
export const BUILDS = parameters.has('baseline') ? ['current', 'baseline'] : ['current'];

export const isRowSelected = (name) => rowPattern.test(name);

export const limitRounds = (roundCount) => (isQuick ? Math.min(roundCount, 3) : roundCount);
