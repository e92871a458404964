// Marks an exercise as solved when its `py-check` event reports a pass.
import { getElement } from '../dom.ts';

const links = [...document.querySelectorAll<HTMLAnchorElement>('.steps a')];

function renderScore(): void {
  const solvedLinks = links.filter((link) => link.classList.contains('solved'));
  getElement('score', HTMLElement).textContent = `${solvedLinks.length} of ${links.length} solved`;
}

document.addEventListener('py-check', ({ target, detail }) => {
  const link = links.find(({ hash }) => hash === `#${(target as HTMLElement).id}`);
  link?.classList.toggle('solved', detail.passed);
  renderScore();
});
renderScore();
