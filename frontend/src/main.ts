import "./styles/theme.css";
import "./styles/base.css";
import "./styles/code.css";

import { createPinia } from "pinia";
import { createApp } from "vue";
import App from "./App.vue";
import { router } from "./router.ts";
import { useSession } from "./stores/session.ts";

const app = createApp(App).use(createPinia()).use(router);
// The first navigation may be a sign-in link, which decides who the caller is.
// With an `await` up here, the parts that load later could not import from this bundle, which would then be split up.
void router
  .isReady()
  .then(() => useSession().refresh())
  .then(() => app.mount("#app"));
