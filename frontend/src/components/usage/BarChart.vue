<script setup lang="ts">
import { BarController, BarElement, CategoryScale, Chart, LinearScale, Tooltip } from "chart.js";
import { useTemplateRef, watch } from "vue";
import { useTheme } from "../../stores/theme.ts";

const LABEL_CHARS = 22;

Chart.register(BarController, BarElement, CategoryScale, LinearScale, Tooltip);

const props = defineProps<{
  label: string;
  bars: { name: string; value: number }[];
  format: (value: number) => string;
  horizontal?: boolean;
}>();
const canvas = useTemplateRef<HTMLCanvasElement>("canvas");
const theme = useTheme();

function draw(target: HTMLCanvasElement) {
  const { bars, format, horizontal } = props;
  // A canvas knows no CSS variables, so its own style carries the theme's colours.
  const { color, accentColor, borderColor, fontFamily } = getComputedStyle(target);
  const text = { color, font: { family: fontFamily } };
  const shortened = (name = "") => (name.length > LABEL_CHARS ? `${name.slice(0, LABEL_CHARS)}…` : name);
  const names = {
    grid: { display: false },
    ticks: {
      ...text,
      maxRotation: 0,
      callback: (index: string | number) => shortened(bars[Number(index)]?.name),
    },
  };
  const values = {
    grid: { color: borderColor },
    border: { display: false },
    ticks: { ...text, maxTicksLimit: 5, callback: (value: string | number) => format(Number(value)) },
  };
  return new Chart(target, {
    type: "bar",
    data: {
      labels: bars.map(({ name }) => name),
      datasets: [
        {
          data: bars.map(({ value }) => value),
          backgroundColor: accentColor,
          borderRadius: 3,
          maxBarThickness: horizontal ? 20 : 48,
        },
      ],
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: horizontal ? "y" : "x",
      scales: horizontal ? { x: values, y: names } : { x: names, y: values },
      plugins: { tooltip: { displayColors: false, callbacks: { label: ({ raw }) => format(Number(raw)) } } },
    },
  });
}

watch(
  () => [canvas.value, props.bars, theme.other],
  (_now, _before, onCleanup) => {
    const chart = canvas.value && draw(canvas.value);
    onCleanup(() => chart?.destroy());
  },
  { flush: "post" },
);
</script>

<template>
  <div class="chart" :style="{ height: horizontal ? `${2.5 + 1.875 * bars.length}rem` : '14rem' }">
    <canvas ref="canvas" role="img" :aria-label="label" />
  </div>
</template>

<style scoped>
.chart {
  position: relative;
}

canvas {
  border-color: var(--line);
  color: var(--muted);
  accent-color: var(--accent-fill);
}
</style>
