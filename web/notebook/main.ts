// The notebook's toolbar and cell list. Cell sources are saved in sessionStorage.
import { getElement } from '../dom.ts';
import { Cell, type CellActions } from './cell.ts';
import { EXAMPLE_CELLS } from './examples.ts';
import { enqueueCells, isQueued, restartKernel, stopExecution } from './session.ts';

const STORAGE_KEY = 'pyfence-notebook:1';

const cellList = getElement('cells', HTMLElement);
const undeleteButton = getElement('undelete', HTMLButtonElement);
const cells: Cell[] = [];
const deletedCells: { cell: Cell; index: number }[] = [];

function loadSources(): string[] {
  try {
    return (JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? '') as unknown[]).map(String);
  } catch {
    return EXAMPLE_CELLS;
  }
}

function saveSources(): void {
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(cells.map(({ editor }) => editor.text)));
  } catch {
    // Without storage, only persistence across reloads is lost.
  }
}

function insertCell(cell: Cell, index = cells.length): Cell {
  cellList.insertBefore(cell.element, cells[index]?.element ?? null);
  cells.splice(index, 0, cell);
  return cell;
}

const actions: CellActions = {
  onEdit: saveSources,
  run(cell, focusNext) {
    enqueueCells([cell]);
    if (focusNext) (cells[cells.indexOf(cell) + 1] ?? insertCell(new Cell('', actions))).editor.view.focus();
  },
  remove(cell) {
    if (isQueued(cell)) void stopExecution();
    const index = cells.indexOf(cell);
    cells.splice(index, 1);
    cell.element.remove();
    deletedCells.push({ cell, index });
    undeleteButton.hidden = false;
    (cells[index] ?? cells.at(-1))?.editor.view.focus();
    saveSources();
  },
};

getElement('run-all', HTMLElement).addEventListener('click', () => enqueueCells(cells));
getElement('stop', HTMLElement).addEventListener('click', () => void stopExecution());
getElement('restart', HTMLElement).addEventListener('click', () => {
  void restartKernel().then(() =>
    cells.filter((cell) => !isQueued(cell)).forEach((cell) => (cell.executionCount = ' ')),
  );
});
getElement('add', HTMLElement).addEventListener('click', () => insertCell(new Cell('', actions)).editor.view.focus());
undeleteButton.addEventListener('click', () => {
  const last = deletedCells.pop();
  if (last) insertCell(last.cell, last.index).editor.view.focus();
  undeleteButton.hidden = deletedCells.length === 0;
  saveSources();
});

for (const source of loadSources()) insertCell(new Cell(source, actions));
void restartKernel();
