<!-- A scrolling list of any length, of which only the rows in sight exist. Rows may differ in height. -->
<script setup lang="ts" generic="Row">
import { useVirtualizer } from "@tanstack/vue-virtual";
import { computed, ref, useTemplateRef, watch } from "vue";

const ROW_PX = 20;

/** With `pinned`, the end stays in sight. */
const props = defineProps<{ label: string; rows: Row[]; pinned?: boolean }>();
const emit = defineEmits<{ leaveEnd: []; reachEnd: [] }>();
const scroller = useTemplateRef<HTMLElement>("scroller");

// Rows are known by their index, so what is remembered of their heights cannot outgrow the list.
const virtualizer = useVirtualizer(
  computed(() => ({
    count: props.rows.length,
    getScrollElement: () => scroller.value,
    estimateSize: () => ROW_PX,
    overscan: 4,
  })),
);
const items = computed(() => virtualizer.value.getVirtualItems());
const height = computed(() => virtualizer.value.getTotalSize());
const inSight = computed(() =>
  items.value.flatMap(({ index }) => props.rows.slice(index, index + 1).map((row) => ({ index, row }))),
);

function measure(element: unknown) {
  virtualizer.value.measureElement(element instanceof Element ? element : null);
}

/** While the list leaps by whole screens, nobody reads its rows, and they may be drawn cheaply. */
const isFleeting = ref(false);
watch(
  () => virtualizer.value.isScrolling,
  (isScrolling) => (isFleeting.value &&= isScrolling),
);

let lastTop = 0;
watch(
  () => [props.pinned, height.value, scroller.value],
  () => {
    if (!props.pinned || !scroller.value) return;
    scroller.value.scrollTop = scroller.value.scrollHeight;
    lastTop = scroller.value.scrollTop;
  },
  { flush: "post" },
);

/** Rows that turn out higher or lower than was guessed move the list a little, which is not the reader's doing. */
function noticeScroll() {
  if (!scroller.value) return;
  const { scrollTop, scrollHeight, clientHeight } = scroller.value;
  const toEnd = scrollHeight - scrollTop - clientHeight;
  if (scrollTop < lastTop && toEnd > 3 * ROW_PX) emit("leaveEnd");
  if (scrollTop > lastTop && toEnd < 2) emit("reachEnd");
  isFleeting.value ||= Math.abs(scrollTop - lastTop) > clientHeight;
  lastTop = scrollTop;
}

defineExpose({
  scrollTo(index: number) {
    virtualizer.value.scrollToIndex(index, { align: "start" });
    scroller.value?.scrollIntoView({ block: "nearest" });
  },
});
</script>

<template>
  <div
    ref="scroller"
    class="scroller"
    tabindex="0"
    role="region"
    :aria-label="label"
    @scroll.passive="noticeScroll"
    @wheel.passive="$event.deltaY < 0 && lastTop > 0 && emit('leaveEnd')"
  >
    <div :style="{ height: `${height}px`, paddingTop: `${items[0]?.start ?? 0}px` }">
      <div v-for="{ index, row } in inSight" :key="index" :ref="measure" :data-index="index">
        <slot :row :is-fleeting />
      </div>
    </div>
  </div>
</template>

<style scoped>
.scroller {
  position: relative;
  overflow: hidden auto;
  outline-offset: -2px;
  overflow-anchor: none;
}
</style>
