// Keeps a feed from the hub open, and passes what it says to whoever follows it.
import { defineStore } from "pinia";
import { onScopeDispose, ref } from "vue";
import { type FeedReader, openFeed } from "../api/feed.ts";
import { reconnecting } from "../api/reconnecting.ts";
import { useSession } from "./session.ts";

type Follower = Partial<Pick<FeedReader, "snapshot" | "changes" | "logged">>;

export const useLive = defineStore("live", () => {
  const session = useSession();
  const hasSnapshot = ref(false);
  const followers = new Set<Follower>();

  const { isLost, connect, disconnect } = reconnecting(session.refresh, ({ established, lost }) =>
    openFeed({
      snapshot(snapshot) {
        // The hub may have come back with other settings.
        if (isLost.value) void session.refresh();
        established();
        hasSnapshot.value = true;
        for (const follower of followers) follower.snapshot?.(snapshot);
      },
      changes(changes) {
        for (const follower of followers) follower.changes?.(changes);
      },
      logged(task, lines) {
        for (const follower of followers) follower.logged?.(task, lines);
      },
      lost,
    }),
  );

  connect();
  onScopeDispose(disconnect);

  /** Follows the feed for as long as the calling component or store lives. */
  function follow(follower: Follower) {
    followers.add(follower);
    onScopeDispose(() => followers.delete(follower));
  }

  return { isLost, hasSnapshot, follow };
});
