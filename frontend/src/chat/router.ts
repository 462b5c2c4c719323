// The URL's fragment names the conversation. Any other address starts a new one.
import { createRouter, createWebHashHistory } from "vue-router";
import { followSignInLinks } from "../signInLink.ts";
import ConversationView from "./ConversationView.vue";
import { useAccess } from "./stores/access.ts";

export const router = createRouter({
  history: createWebHashHistory(),
  routes: [
    { path: "/:id([\\w-]{1,64})", component: ConversationView, props: true },
    { path: "/:unknown(.*)", redirect: () => `/${newId()}` },
  ],
});

followSignInLinks(router, (token) => useAccess().signIn(token));

/** The id names the conversation's folder, so it says when it began: `2026-03-14-0926-f3a9`. */
function newId(): string {
  const now = new Date();
  const two = (number: number) => String(number).padStart(2, "0");
  const day = `${now.getFullYear()}-${two(now.getMonth() + 1)}-${two(now.getDate())}`;
  return `${day}-${two(now.getHours())}${two(now.getMinutes())}-${Math.random().toString(16).slice(2, 6)}`;
}
