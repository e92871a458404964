// Saves the editor's text in localStorage, keyed by the page's URL and the exercise's id or content hash.
//
// The key of an exercise without an id changes when the exercise is edited. Each draft therefore stores hashes of its
// exercise, and an exercise with no draft loads a similar one that no other exercise on the page matches better.
import { type Markup, getBlockTexts } from './loading/markup.ts';

const VERSION = 1;
const TRACKING_PARAMETER = /^(utm_.*|fbclid|gclid|msclkid)$/;
// Many exercises start from the same stub, so an equal stub alone is below MIN_SIMILARITY.
const SIMILARITY_WEIGHTS = { names: 2, tests: 2, task: 2, stub: 1 };
const MIN_SIMILARITY = 2;
// Part of the version 1 format: its matches are hashed into stored keys, so it must not change.
const DEFINITION_NAME = /(?<=^(?:(?:async +)?def|class) +)\p{XID_Start}\p{XID_Continue}*/gmu;

/** Hashes of an exercise's parts; empty for an absent part. */
type ContentHashes = Record<keyof typeof SIMILARITY_WEIGHTS, string>;

interface StoredDraft {
  v: typeof VERSION;
  /** Null after a reset, so that the current stub is shown. */
  text: string | null;
  /** Milliseconds since the epoch. */
  saved: number;
  id: string;
  marks: ContentHashes;
}

/** FNV-1a. `crypto.subtle` is missing from pages served over plain HTTP. */
function hashText(text: string): string {
  let value = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text))
    value = BigInt.asUintN(64, (value ^ BigInt(byte)) * 0x100000001b3n);
  return text && value.toString(36);
}

function getKeyPrefix(page: URL | Location): string {
  const query = new URLSearchParams(
    [...new URLSearchParams(page.search)].filter(([key]) => !TRACKING_PARAMETER.test(key)),
  );
  const route = /^#[/!][^?#]*/.exec(page.hash)?.[0] ?? '';
  const pagePath = page.pathname.replace(/\/index\.html?$/, '/') + (query.size > 0 ? `?${query}` : '') + route;
  return `pyfence-draft:${VERSION}:${pagePath} `;
}

function computeContentHashes(markup: Markup, task: string): ContentHashes {
  const { src = '', stub = '', tests = '', fname } = markup.attributes;
  const inlineStub = getBlockTexts(markup, 'stub').join('');
  return {
    names: hashText(stub || (fname ?? [...new Set(inlineStub.match(DEFINITION_NAME))].join())),
    tests: hashText(src + tests + getBlockTexts(markup, 'tests').join('')),
    task: hashText(task),
    stub: hashText(stub + inlineStub),
  };
}

function readDraft(key: string): StoredDraft | undefined {
  try {
    const stored = JSON.parse(localStorage.getItem(key) ?? '') as StoredDraft;
    const isValid = stored.v === VERSION && (stored.text === null || typeof stored.text === 'string') && stored.marks;
    return isValid ? stored : undefined;
  } catch {
    return undefined;
  }
}

function listStorageKeys(): string[] {
  try {
    return Object.keys(localStorage);
  } catch {
    return [];
  }
}

const isSrcdocFrame = (): boolean => location.protocol === 'about:';

/**
 * Maps the key of each draft under `prefix` to its key in storage. Migrates drafts that were stored under the URL of
 * the srcdoc frame itself, which all such frames share: they appear under `prefix` unless it has a draft of that name.
 * They are never modified or removed, because they may belong to another page.
 */
function listKeysWithSrcdocMigration(prefix: string): Map<string, string> {
  const storageKeys = listStorageKeys();
  const sourcePrefixes = isSrcdocFrame() ? [getKeyPrefix(location), prefix] : [prefix];
  return new Map(
    sourcePrefixes.flatMap((source) =>
      storageKeys
        .filter((key) => key.startsWith(source))
        .map((key) => [prefix + key.slice(source.length), key] as const),
    ),
  );
}

/** The drafts of the exercises that are in the document, by key. */
const draftsByKey = new Map<string, Draft>();

export class Draft {
  // Every srcdoc frame has the URL about:srcdoc, so it uses the URL of its parent page.
  readonly #prefix = getKeyPrefix(isSrcdocFrame() ? new URL(document.baseURI) : location);
  readonly #hashes: ContentHashes;
  readonly #id: string;
  #key = '';

  constructor(id: string, markup: Markup, task: string) {
    this.#id = id;
    this.#hashes = computeContentHashes(markup, task);
  }

  /** Reserves a key that no other exercise in the document uses. */
  reserveKey(): void {
    // The task is excluded, because a page's scripts may typeset or translate it.
    const { names, tests, stub } = this.#hashes;
    const name = this.#id ? `#${this.#id}` : hashText([names, tests, stub].join());
    for (let duplicateIndex = 1; !this.#key || (draftsByKey.get(this.#key) ?? this) !== this; duplicateIndex++) {
      this.#key = `${this.#prefix}${name} ${duplicateIndex}`;
    }
    draftsByKey.set(this.#key, this);
  }

  releaseKey(): void {
    if (draftsByKey.get(this.#key) === this) draftsByKey.delete(this.#key);
  }

  hasKey(key: string | null): boolean {
    return key === this.#key;
  }

  /** Returns null if the stub should be shown, and undefined if nothing is stored. */
  load(): string | null | undefined {
    const storageKeys = listKeysWithSrcdocMigration(this.#prefix);
    return (readDraft(storageKeys.get(this.#key) ?? this.#key) ?? this.#findSimilarDraft(storageKeys))?.text;
  }

  /** Returns false if storage is unavailable or full. */
  save(text: string | null): boolean {
    const stored: StoredDraft = { v: VERSION, text, saved: Date.now(), id: this.#id, marks: this.#hashes };
    try {
      localStorage.setItem(this.#key, JSON.stringify(stored));
      return true;
    } catch {
      return false;
    }
  }

  #computeSimilarity({ id, marks }: StoredDraft): number {
    const parts = Object.keys(SIMILARITY_WEIGHTS) as (keyof ContentHashes)[];
    const equalParts = parts.filter((part) => marks[part] === this.#hashes[part]);
    // Different ids mean different exercises, unless only the id has changed.
    if (id && this.#id && equalParts.length < parts.length) return 0;
    return equalParts.reduce((sum, part) => sum + (marks[part] ? SIMILARITY_WEIGHTS[part] : 0), 0);
  }

  /** The matched draft stays under its key, in case the match is wrong. */
  #findSimilarDraft(storageKeys: Map<string, string>): StoredDraft | undefined {
    const activeDrafts = [...draftsByKey.values()];
    return [...storageKeys]
      .filter(([key]) => !draftsByKey.has(key))
      .flatMap(([, storageKey]) => readDraft(storageKey) ?? [])
      .filter((stored) => {
        const similarity = this.#computeSimilarity(stored);
        return (
          similarity >= MIN_SIMILARITY && activeDrafts.every((other) => other.#computeSimilarity(stored) <= similarity)
        );
      })
      .sort((a, b) => b.saved - a.saved)[0];
  }
}
