/** The hub's address as this browser knows it, with a last slash. */
export const hubUrl = new URL(".", location.href);

/** The start of the names under which unsent work is stored. Hubs may share an origin under different paths. */
export const UNSENT = `agent-bridge.unsent:${hubUrl.pathname}:`;
