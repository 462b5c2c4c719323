<script setup lang="ts">
const PATHS = {
  arrow: "M3 8h10M9 4l4 4-4 4",
  bell: "M4 11V7a4 4 0 0 1 8 0v4l1.5 1.5h-11zM6.5 14.5h3",
  bolt: "M9 1.5 3 9h4.5L7 14.5 13 7H8.5z",
  check: "m3 8.5 3.5 3.5L13 4.5",
  chevron: "m6 3.5 4.5 4.5L6 12.5",
  close: "m4 4 8 8M12 4l-8 8",
  copy: "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
  dark: "M13.5 9.5A6 6 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7z",
  download: "M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",
  folder: "M2 3.5h4l1.5 2H14v7H2z",
  light:
    "M8 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM8 1v1.5M8 13.5V15M1 8h1.5M13.5 8H15M3 3l1 1M12 12l1 1M3 13l1-1M12 4l1-1",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  pause: "M8 1.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM6.4 5.8v4.4M9.6 5.8v4.4",
  pencil: "M2.5 13.5v-3l8-8 3 3-8 8zM9 4l3 3",
  play: "M5 3v10l8-5z",
  plug: "M6 2v3M10 2v3M4 5h8v2a4 4 0 0 1-8 0zM8 11v3",
  plus: "M8 3v10M3 8h10",
  trash: "M2.5 4h11M6 4V2.5h4V4M4 4l.7 9.5h6.6L12 4",
};

defineProps<{ name: keyof typeof PATHS }>();
</script>

<template>
  <svg viewBox="0 0 16 16" aria-hidden="true"><path :d="PATHS[name]" /></svg>
</template>

<style scoped>
svg {
  flex: none;
  width: 1.1em;
  height: 1.1em;
  fill: none;
  stroke: currentColor;
  stroke-width: 1.5;
  stroke-linecap: round;
  stroke-linejoin: round;
}
</style>
