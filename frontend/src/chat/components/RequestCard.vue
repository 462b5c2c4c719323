<!-- What the agent waits for: a permission, or the answer to a question, which the message box takes. -->
<script setup lang="ts">
import ErrorNote from "../../components/base/ErrorNote.vue";
import MarkdownText from "../../components/base/MarkdownText.vue";
import ToneBadge from "../../components/base/ToneBadge.vue";
import { useAction } from "../../composables/action.ts";
import { revealInvisible } from "../../text/invisible.ts";
import { runtime } from "../api/runtime.ts";
import type { OpenRequest } from "../api/types.ts";

const props = defineProps<{ conversation: string; request: OpenRequest }>();
const action = useAction();

/** The second half of a double click may land on the request that has just taken this place. */
function decide(verdict: string, click: MouseEvent) {
  if (click.detail <= 1) void action.run(() => runtime.answer(props.conversation, props.request.id, verdict));
}
</script>

<template>
  <article
    class="card stack request"
    data-tone="waiting"
    :aria-label="request.type === 'ask_user' ? 'Question' : 'Approval'"
  >
    <template v-if="request.type === 'permission_request'">
      <div class="row">
        <ToneBadge tone="waiting" label="Approval" />
        <h2>{{ request.tool }}</h2>
      </div>
      <!-- It wraps and has no scroll bar of its own, so no part of it can be out of sight. -->
      <pre class="verbatim">{{ revealInvisible(request.preview) }}</pre>
      <div class="row">
        <button class="primary" @click="decide('yes', $event)">Approve</button>
        <button class="danger" @click="decide('no', $event)">Deny</button>
      </div>
    </template>
    <template v-else>
      <div class="row"><ToneBadge tone="waiting" label="Question" /></div>
      <MarkdownText :source="request.question" />
    </template>
    <ErrorNote :reason="action.refusal" />
  </article>
</template>

<style scoped>
.request {
  gap: 0.75rem;
  padding: 0.875rem 1rem;
  border-color: var(--mark);
}

pre {
  padding: 0.75rem;
  border-radius: 8px;
  background: var(--inset);
}

form {
  align-items: end;
}
</style>
