import * as vscode from 'vscode';
import type { Model, ModelRequest, Reply, StreamListener } from '../models/model';
import type { AssistantMessage, Call, Part, ToolMessage } from '../protocol/messages';
import { classify } from './lm-errors';

const JUSTIFICATION = 'Fanout uses this model to run the lead and its children.';

/** The part of a model's name after `vscode/`. */
export const lmId = ({ vendor, id }: vscode.LanguageModelChat): string => `${vendor}/${id}`;

/** A model of `vscode.lm` behind our port. That API has no system role and reports no usage. */
export function lmModel(chat: vscode.LanguageModelChat): Model {
  return {
    provider: 'vscode',
    id: lmId(chat),
    contextWindow: chat.maxInputTokens || undefined,
    async complete(request, listener, signal) {
      signal.throwIfAborted();
      const source = new vscode.CancellationTokenSource();
      let abort = () => source.cancel();
      // Cancelling does not end a running stream, so the signal has to win a race against it.
      const aborted = new Promise<never>((_, reject) => {
        abort = () => {
          source.cancel();
          reject(new vscode.CancellationError());
        };
      });
      signal.addEventListener('abort', abort);
      try {
        return await Promise.race([stream(chat, request, listener, source.token), aborted]);
      } catch (error) {
        signal.throwIfAborted();
        throw classify(error, chat.name);
      } finally {
        signal.removeEventListener('abort', abort);
        source.dispose();
      }
    },
  };
}

async function stream(chat: vscode.LanguageModelChat, request: ModelRequest, listener: StreamListener, token: vscode.CancellationToken): Promise<Reply> {
  // No tool mode forbids calls, so a text-only request offers no tools.
  const tools = request.textOnly ? [] : request.tools.map(({ name, description, schema }) => ({ name, description, inputSchema: schema }));
  const modelOptions = request.temperature === undefined ? undefined : { temperature: request.temperature };
  const response = await chat.sendRequest(messagesOf(request, chat), { justification: JUSTIFICATION, tools: tools.length ? tools : undefined, modelOptions }, token);
  const parts: Part[] = [];
  for await (const part of response.stream) {
    if (token.isCancellationRequested) break;
    listener.alive();
    if (part instanceof vscode.LanguageModelTextPart) {
      const last = parts.at(-1);
      if (last?.type === 'text') last.text += part.value;
      else parts.push({ type: 'text', text: part.value });
      listener.delta('text', part.value);
    } else if (part instanceof vscode.LanguageModelToolCallPart && !request.textOnly) {
      parts.push({ type: 'call', id: part.callId || crypto.randomUUID(), name: part.name, input: JSON.stringify(part.input ?? {}) });
    }
  }
  return { message: { role: 'assistant', parts, finish: 'stop' } };
}

/** The results of a reply's calls follow it in one message, ahead of any user text, as providers require. */
function messagesOf({ system, messages }: ModelRequest, chat: vscode.LanguageModelChat): vscode.LanguageModelChatMessage[] {
  const converted = system ? [vscode.LanguageModelChatMessage.User(system)] : [];
  let results = vscode.LanguageModelChatMessage.User([]);
  for (const message of messages) {
    if (message.role === 'user') converted.push(vscode.LanguageModelChatMessage.User(message.text));
    else if (message.role === 'tool') results.content.push(new vscode.LanguageModelToolResultPart(message.call, resultOf(message, chat)));
    else converted.push(vscode.LanguageModelChatMessage.Assistant(partsOf(message)), (results = vscode.LanguageModelChatMessage.User([])));
  }
  return converted.filter(({ content }) => content.length);
}

/** Editors newer than the oldest that we support have data parts, and say whether a model takes images. */
function resultOf({ text, image }: ToolMessage, chat: vscode.LanguageModelChat): unknown[] {
  if (!image) return [new vscode.LanguageModelTextPart(text)];
  const { LanguageModelDataPart } = vscode as { LanguageModelDataPart?: new (data: Uint8Array, mimeType: string) => unknown };
  const { capabilities } = chat as { capabilities?: { supportsImageToText?: boolean } };
  if (!LanguageModelDataPart || capabilities?.supportsImageToText === false) return [new vscode.LanguageModelTextPart(`${text}\n(This model cannot be shown the image.)`)];
  return [new vscode.LanguageModelTextPart(text), new LanguageModelDataPart(Buffer.from(image.base64, 'base64'), image.mediaType)];
}

function partsOf({ parts }: AssistantMessage): (vscode.LanguageModelTextPart | vscode.LanguageModelToolCallPart)[] {
  return parts
    .filter((part) => part.type === 'call' || (part.type === 'text' && part.text))
    .map((part) => (part.type === 'call' ? new vscode.LanguageModelToolCallPart(part.id, part.name, inputOf(part)) : new vscode.LanguageModelTextPart(part.text)));
}

/** A run may have begun with another model, whose arguments were not always JSON. */
function inputOf({ input }: Call): object {
  try {
    const value: unknown = JSON.parse(input);
    return typeof value === 'object' && value ? value : {};
  } catch {
    return {};
  }
}
