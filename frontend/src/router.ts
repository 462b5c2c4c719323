// Routes live in the URL's fragment, so the hub serves one page, under any path prefix.
import { createRouter, createWebHashHistory } from "vue-router";
import { followSignInLinks } from "./signInLink.ts";
import { useSession } from "./stores/session.ts";
import AgentsView from "./views/AgentsView.vue";
import NeedsView from "./views/NeedsView.vue";
import OverviewView from "./views/OverviewView.vue";
import ProjectsView from "./views/ProjectsView.vue";
import TasksView from "./views/TasksView.vue";
import TaskView from "./views/TaskView.vue";
import TokensView from "./views/TokensView.vue";
import UsageView from "./views/UsageView.vue";

declare module "vue-router" {
  interface RouteMeta {
    title?: string;
  }
}

export const router = createRouter({
  history: createWebHashHistory(),
  routes: [
    { path: "/", component: OverviewView },
    { path: "/needs-you", component: NeedsView, meta: { title: "Needs you" } },
    { path: "/agents", component: AgentsView, meta: { title: "Agents" } },
    { path: "/tasks", component: TasksView, meta: { title: "Tasks" } },
    { path: "/tasks/:id", component: TaskView, props: true, meta: { title: "Task" } },
    { path: "/projects", component: ProjectsView, meta: { title: "Projects" } },
    { path: "/usage", component: UsageView, meta: { title: "Usage" } },
    { path: "/tokens", component: TokensView, meta: { title: "Tokens" } },
    { path: "/:unknown(.*)", redirect: "/" },
  ],
  scrollBehavior: (to, from, saved) => saved ?? (to.path === from.path ? false : { top: 0 }),
});

followSignInLinks(router, (token) => useSession().signIn(token));
