const vscode = require('vscode');

const model = { id: 'model', name: 'Scripted', family: 'scripted', version: '1', maxInputTokens: 200_000, maxOutputTokens: 8000, capabilities: { toolCalling: true } };

function plainPart(part) {
  if (part instanceof vscode.LanguageModelToolCallPart) return { id: part.callId, name: part.name, input: part.input };
  if (part instanceof vscode.LanguageModelToolResultPart) return { id: part.callId, result: part.content.map(({ value, mimeType }) => value ?? `<${mimeType}>`).join('') };
  return { text: part.value };
}

/** The replies of the rig's server, one JSON part a line. */
async function* fromRig(request) {
  const response = await fetch(process.env.FANOUT_TEST_MODEL, { method: 'POST', body: JSON.stringify(request) });
  let rest = '';
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop();
    for (const line of lines) yield JSON.parse(line);
  }
}

/** A test that runs inside the extension host calls `answerWith` in place of running a server. */
exports.activate = (context) => {
  let answer = fromRig;
  context.subscriptions.push(vscode.lm.registerLanguageModelChatProvider('scripted', {
    provideLanguageModelChatInformation: () => [model, { ...model, id: 'other', name: 'Other', family: 'other', capabilities: { toolCalling: true, imageInput: true } }],
    provideTokenCount: async (_, text) => Math.ceil(JSON.stringify(text).length / 4),
    async provideLanguageModelChatResponse(_, messages, options, progress) {
      const request = {
        messages: messages.map(({ role, content }) => ({ role: role === vscode.LanguageModelChatMessageRole.Assistant ? 'assistant' : 'user', parts: content.map(plainPart) })),
        tools: (options.tools ?? []).map(({ name }) => name),
        ...(options.modelOptions?.temperature !== undefined && { temperature: options.modelOptions.temperature }),
      };
      for await (const { error, text, id, name, input, usage } of answer(request)) {
        if (error) throw new Error(error);
        if (usage) progress.report(new vscode.LanguageModelDataPart(Buffer.from(usage), 'usage'));
        else progress.report(name ? new vscode.LanguageModelToolCallPart(id ?? crypto.randomUUID(), name, input) : new vscode.LanguageModelTextPart(text));
      }
    },
  }));
  return { answerWith: (script) => (answer = script) };
};
