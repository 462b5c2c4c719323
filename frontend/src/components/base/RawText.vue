<!-- Text as it was written, with a terminal's colours and with nothing hidden. -->
<script setup lang="ts">
import { TextSpans } from "../../text/spans.ts";
import { terminalSpans } from "../../text/terminal.ts";

defineProps<{ text: string }>();
</script>

<template>
  <pre class="verbatim"><TextSpans :spans="terminalSpans(text)" /></pre>
</template>
