// Keeps real agent CLIs off the network, by refusing to run outside the namespace that `scripts/loopback-only` makes.
import assert from "node:assert/strict";
import { networkInterfaces } from "node:os";

/** Every machine calls this before it starts anything. */
export function assertLoopbackOnly(): void {
  assert.deepEqual(
    Object.keys(networkInterfaces()),
    ["lo"],
    "Agent CLIs run only where they cannot reach their vendors. Use `npm run test:only -- FILE`, or scripts/loopback-only.",
  );
}
