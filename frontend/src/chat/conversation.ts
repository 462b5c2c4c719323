// One conversation, kept current for as long as the calling component lives.
import { computed, onScopeDispose, ref, shallowRef } from "vue";
import { reconnecting } from "../api/reconnecting.ts";
import { openSocket, type Socket } from "./api/socket.ts";
import type { Excerpt, OpenRequest } from "./api/types.ts";
import { useDraft } from "./drafts.ts";
import { useAccess } from "./stores/access.ts";
import type { Entry } from "./transcript/entry.ts";
import { atRest, EMPTY, withEntry } from "./transcript/turn.ts";

/** The runtime's limit on a frame, less what a frame has besides its message. */
const MAX_MESSAGE_BYTES = 1024 * 1024 - 100;

export function useConversation(id: string) {
  const access = useAccess();
  const draft = useDraft(id);
  const transcript = shallowRef(EMPTY);
  const requests = shallowRef<OpenRequest[]>([]);
  const isRunning = ref(false);
  /** The socket is open, and has brought the log. */
  const isLive = ref(false);
  /** Why the last message was not taken. */
  const refusal = ref<string>();
  /** This page's message until its turn ends, with the number of turns before it. */
  const sent = shallowRef<{ text: string; turns: number }>();
  const underWay = computed(() => (sent.value?.turns === transcript.value.turns ? sent.value : undefined));

  const isBusy = computed(() => isRunning.value || underWay.value !== undefined);
  const entries = computed((): Entry[] => {
    const logged = isRunning.value ? transcript.value.entries : atRest(transcript.value);
    return underWay.value ? [...logged, { kind: "user", text: underWay.value.text }] : logged;
  });

  let socket: Socket | undefined;
  const { isLost, connect, disconnect } = reconnecting(access.refresh, ({ established, lost }) => {
    socket = openSocket(id, {
      opened: established,
      frame(frame) {
        if (frame.type === "log") show(frame);
        else takeBack(frame.message);
      },
      lost,
    });
    return () => {
      socket?.close();
      isLive.value = false;
    };
  });
  connect();
  onScopeDispose(disconnect);

  function show({ entries: logged, is_whole, busy, pending }: Excerpt) {
    const hasListChanged = is_whole || busy !== isRunning.value || pending.length !== requests.value.length;
    transcript.value = logged.reduce(withEntry, is_whole ? EMPTY : transcript.value);
    isRunning.value = busy;
    requests.value = pending;
    if (hasListChanged || transcript.value.end) void access.refresh();

    const { end } = transcript.value;
    if (underWay.value) {
      if (!isLive.value) takeBack("The connection dropped before the message arrived. Send it again.");
    } else if (end?.type === "error" && end.unsent) takeBack();
    else if (!busy) sent.value = undefined;
    isLive.value = true;
  }

  function takeBack(reason?: string) {
    draft.value = [sent.value?.text, draft.value].filter(Boolean).join("\n\n");
    sent.value = undefined;
    refusal.value = reason;
  }

  /** Sends the draft, if that is possible now. */
  function send() {
    const text = draft.value.trim();
    if (!text || !isLive.value || isBusy.value) return;
    if (new Blob([JSON.stringify(text)]).size > MAX_MESSAGE_BYTES) {
      refusal.value = "A message is 1 MiB at most. Put the text in a file of the project, and name that.";
      return;
    }
    socket?.say(text);
    sent.value = { text, turns: transcript.value.turns };
    draft.value = "";
    refusal.value = undefined;
  }

  return { entries, requests, draft, isBusy, isLive, isLost, refusal, send };
}
