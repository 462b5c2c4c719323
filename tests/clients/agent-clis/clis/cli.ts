// What the tests need to know about an agent CLI.

export interface ToolCall {
  tool: string;
  input: Record<string, unknown>;
}

/** A CLI that a worker can run. */
export interface WorkerCli {
  name: string;
  /** The CLI's name on the PATH, which is also its name as a worker's provider. */
  command: string;
  /** The program, by its path in the repository. */
  program: string;
  /** Points the CLI at the scripted model and answers its first-run questions. Returns the CLI's variables. */
  install(place: Place): Record<string, string>;
  /** Tells the CLI that the user trusts a folder. */
  trust?(home: string, folder: string): void;
  /** The ids of the processes that the CLI leaves running on purpose. */
  daemons?(home: string): number[];
  /** The model's name for a tool of the MCP server `agent-bridge`. */
  bridgeTool(tool: string): string;
  /** The call that gets a tool's schema, where a model is first shown only its name. */
  loadTool?(name: string): ToolCall;
  /** The call that creates a file of one line, in the working folder. */
  writeFile(path: string, line: string): ToolCall;
  /** The call that runs a shell command with the right to write. */
  runCommand(command: string): ToolCall;
}

/** A CLI that the tests also open in a terminal. */
export interface Cli extends WorkerCli {
  /** The arguments of an interactive conversation. */
  arguments: string[];
  /** The files, by their paths in a home, that hold the user's hooks and servers and that the CLI never rewrites. */
  settingsFiles: string[];
  screen: {
    /** Shown once the CLI is ready for a prompt. */
    ready: RegExp;
    /** Shown for as long as a turn runs. */
    working: RegExp;
    /** The entry that approves new hooks, in a menu that comes before `ready`. */
    trustHooks?: string;
  };
}

export interface Place {
  home: string;
  tmp: string;
  modelUrl: string;
}

export const DUMMY_KEY = "dummy-key";
