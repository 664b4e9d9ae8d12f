// An MCP client on the official TypeScript SDK: `client.js http URL TOKEN`, or `client.js stdio PROGRAM ARGUMENT…`.
// Each line of input is a tool call, or {} for the list of tools. Each line of output is the SDK's result.

import process from "node:process";
import { createInterface } from "node:readline";
import { URL } from "node:url";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [kind, target = "", ...rest] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
await client.connect(kind === "http"
  ? new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers: { Authorization: `Bearer ${rest[0]}` } } })
  : new StdioClientTransport({ command: target, args: rest }));

for await (const line of createInterface({ input: process.stdin })) {
  /** @type {{name?: string, arguments?: Record<string, unknown>}} */
  const { name, arguments: given } = JSON.parse(line);
  const result = name ? await client.callTool({ name, arguments: given }) : (await client.listTools()).tools;
  process.stdout.write(`${JSON.stringify(result)}\n`);
}
await client.close();
