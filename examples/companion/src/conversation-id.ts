// A UserPromptSubmit hook. A model cannot know its conversation's id, and the character's server needs it.
import { json } from "node:stream/consumers";

import { z } from "zod";

const { session_id: id } = z.object({ session_id: z.string() }).parse(await json(process.stdin));
const additionalContext = `The conversation's id is ${id}`;
console.log(JSON.stringify({ hookSpecificOutput: { additionalContext } }));
