// Parses the two file formats that contain a whole exercise: exercise JSON and a notebook.
import type { Guard } from '../../../guard.ts';
import type { Tests } from './tests.ts';

export interface ExerciseDocument {
  task: string;
  stub: string;
  fname?: string[];
  tests: Tests;
}

export function parseNotebook(guard: Guard, text: string): ExerciseDocument {
  const { task, stub, setup, tests } = guard.loadNotebook(text);
  return { task, stub, tests: { kind: 'cell', setup, tests } };
}

export function parseExerciseJson(guard: Guard, text: string): ExerciseDocument {
  const { task, stub, fname, tests } = guard.validateExercise(text);
  const suite = guard.validateTests({ fname, tests });
  return { task, stub, fname: suite.fname, tests: { kind: 'assert', tests: suite.tests } };
}
