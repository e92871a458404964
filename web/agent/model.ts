// A model behind an OpenAI-compatible endpoint.
import { getErrorMessage } from '../dom.ts';

export interface Message {
  role: 'system' | 'user' | 'assistant';
  content: string;
}

export type Model = (messages: readonly Message[], signal: AbortSignal) => Promise<string>;

interface Completion {
  choices?: { message?: { content?: unknown } }[];
}

const REQUEST_TIMEOUT_MS = 180_000;

/** `endpoint` is the API's base URL or its chat completions URL. */
function resolveCompletionsUrl(endpoint: string): URL {
  const url = new URL(endpoint);
  if (!/^https?:$/.test(url.protocol)) throw new Error('The endpoint must start with https:// or http://');
  url.pathname = url.pathname.replace(/(\/chat\/completions)?\/*$/, '/chat/completions');
  return url;
}

function parseReplyContent(body: string): unknown {
  try {
    return (JSON.parse(body) as Completion).choices?.[0]?.message?.content;
  } catch {
    return undefined;
  }
}

export function createRemoteModel(endpoint: string, model: string, apiKey: string): Model {
  const url = resolveCompletionsUrl(endpoint);
  return async (messages, signal) => {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
      body: JSON.stringify({ model: model || undefined, messages }),
      credentials: 'omit',
      redirect: 'error',
      signal: AbortSignal.any([signal, AbortSignal.timeout(REQUEST_TIMEOUT_MS)]),
    }).catch((cause: unknown) => {
      throw new Error(
        `No answer from ${url.host} (${getErrorMessage(cause)}). Check the address, and that it allows CORS.`,
        {
          cause,
        },
      );
    });
    const body = await response.text();
    const reply = parseReplyContent(body);
    if (response.ok && typeof reply === 'string' && reply.trim()) return reply;
    const problem = response.ok ? 'sent no chat completion' : `answered with HTTP status ${response.status}`;
    throw new Error(`${url.host} ${problem}: ${(apiKey ? body.replaceAll(apiKey, '…') : body).slice(0, 300)}`);
  };
}
