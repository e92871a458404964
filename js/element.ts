// `pyfence/element`: importing it defines <py-exercise> and <py-output>.
import './elements/define.ts';

export { PyOutput } from './elements/output/py-output.ts';
export { type ExerciseEventMap, PyExercise } from './elements/exercise/py-exercise.ts';
