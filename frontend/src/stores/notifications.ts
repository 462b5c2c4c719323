// The browser's notifications of what newly needs a person, once they have been asked for.
import { defineStore } from "pinia";
import { computed, ref, watch } from "vue";
import { useRouter } from "vue-router";
import { addressOf, hindranceOf, QUESTIONS } from "../api/vocabulary.ts";
import { storage } from "../storage.ts";
import { useNeeds } from "./needs.ts";

const KEY = "agent-bridge.notifications";
/** More than this at once, as after a night's sleep, become one. */
const MOST_AT_ONCE = 3;

interface Need {
  tag: string;
  title: string;
  body: string;
  path: string;
}

export const useNotifications = defineStore("notifications", () => {
  const [needs, router] = [useNeeds(), useRouter()];
  const isSupported = isSecureContext && "Notification" in window;
  const permission = ref(isSupported ? Notification.permission : "denied");
  const isOn = computed(() => permission.value === "granted" && storage.get(KEY) === "on");

  const current = (): Need[] => [
    ...needs.tasks.map((task) => ({
      tag: task.question?.id ?? task.id,
      title: task.question ? QUESTIONS[task.question.kind] : (hindranceOf(task)?.label ?? ""),
      body: task.title,
      path: `/tasks/${task.id}`,
    })),
    ...needs.changes.map(({ id, title }) => ({
      tag: `review ${id}`,
      title: "Ready to review",
      body: title,
      path: `/tasks/${id}`,
    })),
    ...needs.agents.map((agent) => ({
      tag: agent.id,
      title: "Blocked",
      body: addressOf(agent),
      path: "/needs-you",
    })),
  ];

  watch(
    () => (isOn.value && needs.isKnown ? current() : undefined),
    (now, before) => {
      if (!now || !before) return;
      const known = new Set(before.map(({ tag }) => tag));
      const news = now.filter(({ tag }) => !known.has(tag));
      const summary = {
        tag: "several",
        title: "Needs you",
        body: `${news.length} new things`,
        path: "/needs-you",
      };
      (news.length > MOST_AT_ONCE ? [summary] : news).forEach(show);
    },
  );

  /** With its tag, a notification shows once however many tabs are open. */
  function show({ tag, title, body, path }: Need) {
    const notification = new Notification(title, { body, tag });
    notification.onclick = () => {
      focus();
      notification.close();
      void router.push(path);
    };
  }

  async function toggle() {
    if (isOn.value) {
      storage.remove(KEY);
      return;
    }
    permission.value = await Notification.requestPermission();
    if (permission.value !== "granted") throw new Error("The browser blocks notifications from this page.");
    // A phone's browser may grant the permission and then refuse, which should show now.
    show({
      tag: "on",
      title: "Notifications are on",
      body: "For as long as a tab has this page",
      path: "/needs-you",
    });
    storage.set(KEY, "on");
  }

  return { isSupported, isOn, toggle };
});
