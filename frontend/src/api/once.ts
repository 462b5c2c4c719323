// A write whose reply was lost may have been done. Sent again under the same key, it is not done twice.
import { storage } from "../storage.ts";
import { UNSENT } from "./address.ts";
import { Refusal } from "./refusal.ts";

/** Every try at one `intent` has the same key, through reloads too, until one succeeds. */
export async function once<Answer>(intent: string, send: (key: string) => Promise<Answer>): Promise<Answer> {
  const name = `${UNSENT}key:${intent}`;
  // `randomUUID` is missing from a page that is served over plain HTTP.
  const key = storage.get(name) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  storage.set(name, key);
  try {
    const answer = await send(key);
    storage.remove(name);
    return answer;
  } catch (error) {
    if (!(error instanceof Refusal && error.message.includes("idempotency_key"))) throw error;
    storage.remove(name);
    throw new Refusal(
      error.status,
      "Your earlier try did reach the hub, as it was before you edited it. Look under Tasks. Sending this again makes a second task.",
    );
  }
}
