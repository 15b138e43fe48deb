// How the tools of MCP servers are named, whichever agent calls them.

/** The MCP servers in a tool's name, or in a script that calls tools. */
export const mcpServersIn = (text: string): string[] =>
  Array.from(text.matchAll(/\bmcp__([\w.-]{1,100}?)(?:__|$)/g), ([, server = ""]) => server);

export const mcpServerIn = (toolName: string): string | undefined => mcpServersIn(toolName)[0];

/** The name of a `tools` part. One that is about a single tool of the server goes on with `: ` and the tool. */
export const toolsName = (server: string | undefined): string => (server ? `MCP server ${server}` : "Built-in tools");

export const serverInToolsName = (name: string): string | undefined => /^MCP server ([\w.-]+)/.exec(name)?.[1];
