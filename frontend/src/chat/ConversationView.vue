<script setup lang="ts">
import { computed, watchEffect } from "vue";
import ConnectionBadge from "../components/base/ConnectionBadge.vue";
import ErrorNote from "../components/base/ErrorNote.vue";
import logo from "../logo.svg";
import ConversationTitle from "./components/ConversationTitle.vue";
import MessageBox from "./components/MessageBox.vue";
import RequestCard from "./components/RequestCard.vue";
import TranscriptEntry from "./components/TranscriptEntry.vue";
import { useConversation } from "./conversation.ts";
import { useFollowing } from "./following.ts";
import { useAccess } from "./stores/access.ts";
import { keyed } from "./transcript/entry.ts";

const props = defineProps<{ id: string }>();
const { entries, requests, draft, isBusy, isLive, isLost, refusal, send } = useConversation(props.id);
const toEnd = useFollowing([entries, requests, isBusy]);

const access = useAccess();
const listed = computed(() => access.listing?.sessions.find((it) => it.session_id === props.id));
const title = computed(() => listed.value?.title ?? props.id);
const question = computed(() => requests.value.find(({ type }) => type === "ask_user")?.id);

const activity = computed(() => {
  if (!isBusy.value) return "idle";
  return requests.value.length > 0 ? "waiting" : "working";
});
const STATUS = { idle: "", working: "Working…", waiting: "Waiting for you" };

watchEffect(() => {
  const count = requests.value.length;
  document.title = `${count ? `(${count}) ` : ""}${title.value} · Agent Bridge`;
});

function submit() {
  send();
  toEnd();
}
</script>

<template>
  <main>
    <header class="row">
      <ConversationTitle :id :title :is-stored="listed !== undefined" />
      <ConnectionBadge :is-lost :is-live />
    </header>
    <div class="stack column transcript">
      <div v-if="isLive && entries.length === 0" class="stack nothing">
        <img :src="logo" alt="" width="40" height="40" />
        <p>Ask about the project, or say what to change.</p>
      </div>
      <h2 class="unseen">Messages</h2>
      <div role="log" aria-label="Messages" :aria-busy="activity === 'working'" class="stack messages">
        <TranscriptEntry v-for="{ key, entry } in keyed(entries)" :key :entry :activity />
      </div>
      <RequestCard v-for="request in requests" :key="request.id" :conversation="id" :request />
    </div>
    <div class="column foot">
      <ErrorNote :reason="refusal" />
      <p role="status" aria-label="Agent" class="muted small">{{ STATUS[activity] }}</p>
      <MessageBox v-model="draft" :conversation="id" :question :is-busy :is-live @send="submit" />
    </div>
  </main>
</template>

<style scoped>
main {
  display: flex;
  flex-direction: column;
  min-height: 100dvh;
}

header {
  position: sticky;
  top: 0;
  z-index: 1;
  height: var(--bar-height);
  padding: 0 1rem 0 var(--bar-indent);
  border-bottom: 1px solid var(--line);
  background: var(--surface);

  > span {
    flex: none;
  }
}

.column {
  width: min(50rem, 100%);
  margin: 0 auto;
  padding: 1.25rem clamp(0.75rem, 2vw, 1.5rem) 0.75rem;
}

.transcript {
  flex: 1;
}

.messages {
  gap: 0.625rem;
}

.nothing {
  justify-items: center;
  margin-top: 20vh;
}

.foot {
  position: sticky;
  bottom: 0;
  display: grid;
  gap: 0.25rem;
  padding-top: 0.25rem;
  background: var(--page);

  > [role="status"] {
    min-height: 1lh;
    padding-left: 0.25rem;
  }
}

/* What gets the focus must not lie under the bars that stay in place. */
.transcript :deep(*) {
  scroll-margin: 4rem 0 7rem;
}
</style>
