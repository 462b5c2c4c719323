import { lazy } from "../base/lazy.ts";

export const PatchViewer = lazy(() => import("./PatchViewer.vue"));
