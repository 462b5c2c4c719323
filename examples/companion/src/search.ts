// An MCP server that searches through the SearXNG at SEARXNG_URL.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";

const MAX_RESULTS = 8;

const Found = z.object({
  results: z.array(
    z.object({
      title: z.string(),
      url: z.string(),
      content: z.string().nullish(),
      publishedDate: z.string().nullish(),
    }),
  ),
});

async function search(parameters: Record<string, string>): Promise<CallToolResult> {
  const base = process.env.SEARXNG_URL?.replace(/\/$/, "");
  if (!base) throw new Error("Set SEARXNG_URL to the address of a SearXNG.");
  const query = new URLSearchParams({ ...parameters, format: "json" });
  const response = await fetch(`${base}/search?${query}`).catch(() => {
    throw new Error("Nothing answers at SEARXNG_URL.");
  });
  if (response.status === 403) throw new Error("SearXNG refuses JSON. Add json to its search.formats.");
  if (!response.ok) throw new Error(`SearXNG answered ${response.status}.`);
  const results = Found.parse(await response.json())
    .results.slice(0, MAX_RESULTS)
    .map(({ title, url, publishedDate, content }) =>
      [title, url, publishedDate, content].filter(Boolean).join("\n"),
    );
  return { content: [{ type: "text", text: results.join("\n\n") || "Nothing was found." }] };
}

const server = new McpServer({ name: "search", version: "1.0.0" });
const annotations = { readOnlyHint: true };

server.registerTool(
  "search_web",
  { description: "Searches the web.", inputSchema: { query: z.string() }, annotations },
  ({ query }) => search({ q: query, categories: "general" }),
);
server.registerTool(
  "search_news",
  { description: "Searches the news.", inputSchema: { query: z.string() }, annotations },
  ({ query }) => search({ q: query, categories: "news" }),
);
server.registerTool(
  "get_weather",
  {
    description: "Finds today's weather reports for a place.",
    inputSchema: { place: z.string() },
    annotations,
  },
  ({ place }) => search({ q: `weather in ${place} today`, categories: "general", time_range: "day" }),
);
await server.connect(new StdioServerTransport());
