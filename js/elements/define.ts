// Registers the custom elements. Does nothing on a server.
import { PyOutput } from './output/py-output.ts';
import { type ExerciseEventMap, PyExercise } from './exercise/py-exercise.ts';

declare global {
  interface HTMLElementTagNameMap {
    'py-exercise': PyExercise;
    'py-output': PyOutput;
  }
  // eslint-disable-next-line @typescript-eslint/no-empty-object-type -- merges into the DOM's own interface
  interface GlobalEventHandlersEventMap extends ExerciseEventMap {}
}

if (typeof customElements === 'object' && !customElements.get('py-exercise')) {
  customElements.define('py-output', PyOutput);
  customElements.define('py-exercise', PyExercise);
}
