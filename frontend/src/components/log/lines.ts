import { shallowRef } from "vue";
import { hub } from "../../api/hub.ts";
import type { LogLine } from "../../api/types.ts";
import { useResource } from "../../composables/resource.ts";
import { useLive } from "../../stores/live.ts";

/** As on the hub, a long log keeps its start and its end. */
const HEAD_LINES = 500;
const TAIL_LINES = 2000;

/** A task's log, kept current. */
export function useLog(id: string) {
  const lines = shallowRef<LogLine[]>([]);
  const lastSeq = () => lines.value.at(-1)?.seq ?? 0;

  function add(more: LogLine[]) {
    const known = lastSeq();
    const all = [...lines.value, ...more.filter(({ seq }) => seq > known)];
    const last = all.at(-1)?.seq ?? 0;
    if (last > known) lines.value = all.filter(({ seq }) => seq <= HEAD_LINES || seq > last - TAIL_LINES);
  }

  async function readOn(): Promise<true> {
    const page = await hub.log(id, lastSeq());
    add(page.lines);
    return page.next ? readOn() : true;
  }

  const { error, refresh } = useResource(readOn);
  useLive().follow({
    logged(task, more) {
      if (task !== id) return;
      // Whatever lies between is read from the hub, if it still has that.
      if ((more[0]?.seq ?? 0) > lastSeq() + 1) refresh();
      else add(more);
    },
  });

  return { lines, error };
}
