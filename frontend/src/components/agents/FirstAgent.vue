<!-- The empty state: how to connect an agent. -->
<script setup lang="ts">
import { RouterLink } from "vue-router";
import { hubUrl } from "../../api/address.ts";
import logo from "../../logo.svg";
import { useSession } from "../../stores/session.ts";
import CopyLine from "../base/CopyLine.vue";

const DEFAULT_PORT = "8000";

withDefaults(defineProps<{ title?: string }>(), { title: "Connect your first agent" });
const session = useSession();
</script>

<template>
  <section class="card stack first" aria-label="Getting started">
    <img :src="logo" alt="" width="40" height="40" />
    <div>
      <h2>{{ title }}</h2>
      <p class="muted">It will appear here the moment that it starts.</p>
    </div>
    <ol class="stack">
      <li v-if="session.caller?.guarded">
        <p>
          <RouterLink v-if="session.managesTokens" to="/tokens" class="link">Create a token</RouterLink>
          <template v-else>Ask an operator for a token</template>
          for the agent's machine, and run there the <code>agent-bridge join</code> line that comes with it.
          The hub's own machine can skip this.
        </p>
      </li>
      <li v-else-if="hubUrl.port !== DEFAULT_PORT">
        <p>This hub is not on the usual port, so tell this machine where it is.</p>
        <CopyLine :text="`agent-bridge join ${hubUrl.origin}`" />
      </li>
      <li>
        <p>
          Connect Claude Code, Codex and Gemini CLI, and keep the service running. It shows each change first.
        </p>
        <CopyLine text="agent-bridge up" />
      </li>
      <li>
        <p>In a repository, let it take work with nobody there. Or just open one of those CLIs in it.</p>
        <CopyLine text="agent-bridge project add" />
      </li>
    </ol>
    <p class="muted">Just looking? <code>agent-bridge demo</code> shows a whole job, and needs no key.</p>
  </section>
</template>

<style scoped>
.first {
  width: 100%;
  max-width: 42rem;
  margin: 4vh auto;
  padding: clamp(1rem, 4vw, 2rem);
  gap: 1.25rem;
}

h2 {
  font-size: 1.375rem;
  letter-spacing: -0.02em;
}

li {
  display: grid;
  grid-template-columns: 1.5rem 1fr;
  gap: 0.5rem 0.75rem;
  counter-increment: step;
}

li::before {
  grid-row: span 2;
  height: 1.5rem;
  border-radius: 50%;
  background: var(--inset);
  color: var(--accent);
  font-size: 0.75rem;
  font-weight: 600;
  line-height: 1.5rem;
  text-align: center;
  content: counter(step);
}

.link {
  text-decoration: underline;
}
</style>
