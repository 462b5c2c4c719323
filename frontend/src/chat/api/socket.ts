// One connection to a conversation's log. It hands the frames over in bursts, so a fast model costs few renders.
import type { Frame } from "./types.ts";

const BURST_MS = 25;

interface Reader {
  opened: () => void;
  frame: (frame: Frame) => void;
  lost: () => void;
}

export interface Socket {
  say: (message: string) => void;
  /** After this the reader hears nothing. */
  close: () => void;
}

export function openSocket(id: string, reader: Reader): Socket {
  const socket = new WebSocket(new URL(`chat/log/${id}`, location.href).href.replace(/^http/, "ws"));
  const arrived: Frame[] = [];

  function flush() {
    for (const frame of arrived.splice(0)) reader.frame(frame);
  }

  socket.onopen = reader.opened;
  socket.onmessage = (event: MessageEvent<string>) => {
    if (arrived.push(JSON.parse(event.data) as Frame) === 1) setTimeout(flush, BURST_MS);
  };
  socket.onclose = () => {
    flush();
    reader.lost();
  };

  return {
    say(message) {
      socket.send(JSON.stringify({ message, attended: true }));
    },
    close() {
      socket.onopen = socket.onmessage = socket.onclose = null;
      arrived.length = 0;
      socket.close();
    },
  };
}
