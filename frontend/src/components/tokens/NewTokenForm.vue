<script setup lang="ts">
import { ref } from "vue";
import { DAY_SECONDS, hub } from "../../api/hub.ts";
import type { IssuedToken, Role } from "../../api/types.ts";
import { useAction } from "../../composables/action.ts";
import ErrorNote from "../base/ErrorNote.vue";
import TitledPanel from "../base/TitledPanel.vue";

const RIGHTS = {
  agent: "An agent's token registers agents, and reads only their tasks.",
  member: "A member sends tasks, and accepts work and answers approvals for that person's own agents.",
  viewer: "A viewer reads everything and changes nothing.",
  operator: "An operator does everything, which includes making tokens.",
};

const OWNERS = {
  mine: "Its work runs on your agents without asking.",
  theirs: "Its work waits until you accept it.",
};

const emit = defineEmits<{ issued: [issued: IssuedToken, role: Role] }>();
const name = ref("");
const role = ref<keyof typeof RIGHTS>("agent");
/** It starts unanswered: a colleague who is given a token of yours may run work on your machines. */
const whose = ref<"" | "mine" | "theirs">("");
const [owner, projects, days] = [ref(""), ref(""), ref<number | "">("")];
const action = useAction();

async function create() {
  const asked = role.value;
  const limits = projects.value
    .split(",")
    .map((it) => it.trim())
    .filter(Boolean);
  const issued = await hub.createToken({
    name: name.value,
    role: asked,
    owner: whose.value === "theirs" ? owner.value : undefined,
    projects: limits.length > 0 ? limits : undefined,
    expires: days.value === "" ? undefined : days.value * DAY_SECONDS,
  });
  emit("issued", issued, asked);
  [name.value, whose.value] = ["", ""];
}
</script>

<template>
  <TitledPanel title="New token" padded>
    <form class="stack" @submit.prevent="action.run(create)">
      <div class="row wrap inputs">
        <label class="field name">
          <span>Name</span>
          <input v-model="name" required placeholder="build-server" autocapitalize="off" spellcheck="false" />
        </label>
        <label class="field">
          <span>Role</span>
          <select v-model="role">
            <option v-for="(_, value) in RIGHTS" :key="value">{{ value }}</option>
          </select>
        </label>
        <label class="field">
          <span>Whose is it?</span>
          <select v-model="whose" required>
            <option value="" disabled>Choose…</option>
            <option value="mine">Mine</option>
            <option value="theirs">Someone else's</option>
          </select>
        </label>
        <label v-if="whose === 'theirs'" class="field name">
          <span>Owner</span>
          <input v-model="owner" required pattern=".*\S.*" autocapitalize="off" spellcheck="false" />
        </label>
      </div>
      <div class="row wrap inputs">
        <label class="field name">
          <span>Only these projects</span>
          <input
            v-model="projects"
            placeholder="All, or: shop, docs"
            autocapitalize="off"
            spellcheck="false"
          />
        </label>
        <label class="field name">
          <span>Days until it expires</span>
          <input v-model="days" type="number" min="1" placeholder="Never" />
        </label>
        <button class="primary" :aria-busy="action.isRunning">Create</button>
      </div>
      <p class="muted small">{{ RIGHTS[role] }} {{ whose && OWNERS[whose] }}</p>
      <ErrorNote :reason="action.refusal" />
    </form>
  </TitledPanel>
</template>

<style scoped>
form {
  gap: 0.5rem;
}

.inputs {
  align-items: end;
}

.name {
  flex: 1 1 12rem;
}
</style>
