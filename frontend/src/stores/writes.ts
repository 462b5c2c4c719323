// Changes to tasks, and what the hub remarks on them, such as that their agent is offline.
import { defineStore } from "pinia";
import { ref } from "vue";
import { useRouter } from "vue-router";
import { hub } from "../api/hub.ts";
import type { Delegation, TaskUpdate } from "../api/types.ts";

export const useWrites = defineStore("writes", () => {
  const router = useRouter();
  /** It stays until it is closed, or until the next write. */
  const notice = ref<string>();

  /** Opens the new task's page. */
  async function delegate(form: string, delegation: Delegation) {
    const task = await hub.delegate(form, delegation);
    notice.value = task.notice;
    void router.push(`/tasks/${task.id}`);
  }

  async function update(id: string, change: TaskUpdate) {
    notice.value = (await hub.update(id, change)).notice;
  }

  return { notice, delegate, update };
});
