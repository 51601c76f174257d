// Runs one agent of another framework, with that framework's default time-outs, and prints its last words.
//
//   node agent.mjs FRAMEWORK MODEL_URL SERVER_JSON
//
// SERVER_JSON is an entry of mcpServers: {command, args, env} or {url, headers}.
const [framework, baseURL, entry] = process.argv.slice(2);
const server = JSON.parse(entry);
const prompt = "Pay the customer.";
const requestInit = { headers: server.headers };

// The MCP SDKs have no agent, so this is the least that drives one.
async function loop(client, transport) {
  await client.connect(transport);
  const { tools } = await client.listTools();
  const offered = tools.map((t) => ({ type: "function", function: { name: t.name, description: t.description, parameters: t.inputSchema } }));
  for (const messages = [{ role: "user", content: prompt }]; ; ) {
    const response = await fetch(`${baseURL}/chat/completions`, { method: "POST", body: JSON.stringify({ model: "m", messages, tools: offered }) });
    const { message } = (await response.json()).choices[0];
    if (!message.tool_calls) {
      await transport.terminateSession?.();
      await client.close();
      return message.content;
    }
    messages.push(message);
    for (const { id, function: call } of message.tool_calls) {
      const result = await client.callTool({ name: call.name, arguments: JSON.parse(call.arguments) });
      messages.push({ role: "tool", tool_call_id: id, content: result.content[0].text });
    }
  }
}

const frameworks = {
  async sdk() {
    const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
    const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
    const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/sdk/client/streamableHttp.js");
    const transport = server.url ? new StreamableHTTPClientTransport(new URL(server.url), { requestInit }) : new StdioClientTransport(server);
    return loop(new Client({ name: "test", version: "1" }), transport);
  },

  async sdk2026() {
    const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
    const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
    const transport = server.url ? new StreamableHTTPClientTransport(new URL(server.url), { requestInit }) : new StdioClientTransport(server);
    return loop(new Client({ name: "test", version: "1" }, { versionNegotiation: { mode: { pin: "2026-07-28" } } }), transport);
  },

  async agents() {
    const agents = await import("@openai/agents");
    agents.setTracingDisabled(true);
    const mcp = server.url ? new agents.MCPServerStreamableHttp({ url: server.url, requestInit }) : new agents.MCPServerStdio(server);
    await mcp.connect();
    const modelProvider = new agents.OpenAIProvider({ apiKey: "unused", baseURL, useResponses: false });
    const result = await new agents.Runner({ modelProvider }).run(new agents.Agent({ name: "payer", model: "m", mcpServers: [mcp] }), prompt, { maxTurns: 100 });
    await mcp.close();
    return result.finalOutput;
  },

  async langgraph() {
    const { MCPAdapter } = await import("@langchain/mcp-adapters");
    const { createReactAgent } = await import("@langchain/langgraph/prebuilt");
    const { ChatOpenAI } = await import("@langchain/openai");
    const adapter = new MCPAdapter({ servers: { gateway: server } });
    const agent = createReactAgent({ llm: new ChatOpenAI({ model: "m", apiKey: "unused", configuration: { baseURL } }), tools: await adapter.listTools() });
    const { messages } = await agent.invoke({ messages: [{ role: "user", content: prompt }] }, { recursionLimit: 200 });
    await adapter.close();
    return messages.at(-1).content;
  },
};

console.log(await frameworks[framework]());
