import type { LanguageModelV3ToolResultOutput } from '@ai-sdk/provider';
import * as vscode from 'vscode';
import type { Model, ModelRequest, Reply, StreamListener, Tokens } from '../models/model';
import { toPrompt } from '../models/prompt';
import type { AssistantMessage } from '../protocol/messages';
import { classify, isLengthStop } from './lm-errors';

const JUSTIFICATION = 'Fanout uses this model to run the lead and its children.';

/** The part of a model's name after `vscode/`. */
export const lmId = ({ vendor, id }: vscode.LanguageModelChat): string => `${vendor}/${id}`;

/** A model of `vscode.lm` behind our port. That API has no system role. */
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
  const message: AssistantMessage = { role: 'assistant', parts: [], finish: 'stop' };
  const { parts } = message;
  let tokens: Tokens | undefined;
  try {
    for await (const part of response.stream) {
      if (token.isCancellationRequested) break;
      listener.alive();
      if (part instanceof vscode.LanguageModelTextPart) {
        const last = parts.at(-1);
        if (last?.type === 'text') last.text += part.value;
        else parts.push({ type: 'text', text: part.value });
        listener.delta('text', part.value);
      } else if (part instanceof vscode.LanguageModelToolCallPart) {
        if (!request.textOnly) parts.push({ type: 'call', id: part.callId || crypto.randomUUID(), name: part.name, input: JSON.stringify(part.input ?? {}) });
      } else tokens = usageIn(part) ?? tokens;
    }
  } catch (error) {
    if (!isLengthStop(error)) throw error;
    message.finish = 'length';
  }
  return { message, ...(tokens && { tokens }) };
}

/** Newer providers end a reply with a data part of the type `usage`, which holds Chat Completions' counts. */
function usageIn(part: unknown): Tokens | undefined {
  const { mimeType, data } = part as { mimeType?: string; data?: Uint8Array };
  if (mimeType !== 'usage') return undefined;
  try {
    const usage = JSON.parse(new TextDecoder().decode(data)) as { prompt_tokens?: unknown; completion_tokens?: unknown; prompt_tokens_details?: { cached_tokens?: unknown } };
    const count = (value: unknown) => (typeof value === 'number' && value > 0 ? value : 0);
    const input = count(usage.prompt_tokens);
    return input ? { input, output: count(usage.completion_tokens), cacheRead: count(usage.prompt_tokens_details?.cached_tokens), cacheWrite: 0 } : undefined;
  } catch {
    return undefined;
  }
}

/** The providers behind the editor's models have the same rules for a conversation as when we reach them ourselves. */
function messagesOf(request: ModelRequest, chat: vscode.LanguageModelChat): vscode.LanguageModelChatMessage[] {
  return toPrompt(request, { provider: 'vscode' }).map((turn) => {
    if (turn.role === 'system') return vscode.LanguageModelChatMessage.User(turn.content);
    const parts = [...turn.content];
    // Copilot reads only the first text of an assistant's message.
    const text = parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n\n');
    const said = text ? [new vscode.LanguageModelTextPart(text)] : [];
    const calls = parts.filter((part) => part.type === 'tool-call').map(({ toolCallId, toolName, input }) => new vscode.LanguageModelToolCallPart(toolCallId, toolName, input as object));
    const results = parts.filter((part) => part.type === 'tool-result').map(({ toolCallId, output }) => new vscode.LanguageModelToolResultPart(toolCallId, resultOf(output, chat)));
    return turn.role === 'assistant' ? vscode.LanguageModelChatMessage.Assistant([...said, ...calls]) : vscode.LanguageModelChatMessage.User([...results, ...said]);
  });
}

/** Editors newer than the oldest that we support have data parts, and say whether a model takes images. */
function resultOf(output: LanguageModelV3ToolResultOutput, chat: vscode.LanguageModelChat): unknown[] {
  if (output.type === 'text' || output.type === 'error-text') return [new vscode.LanguageModelTextPart(output.value)];
  const { LanguageModelDataPart } = vscode as { LanguageModelDataPart?: new (data: Uint8Array, mimeType: string) => unknown };
  const { capabilities } = chat as { capabilities?: { supportsImageToText?: boolean } };
  return (output.type === 'content' ? output.value : []).map((part) => {
    if (part.type === 'image-data' && LanguageModelDataPart && capabilities?.supportsImageToText !== false) return new LanguageModelDataPart(Buffer.from(part.data, 'base64'), part.mediaType);
    return new vscode.LanguageModelTextPart(part.type === 'text' ? part.text : '\n(This model cannot be shown the image.)');
  });
}
