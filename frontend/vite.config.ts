import vue from "@vitejs/plugin-vue";
import { defineConfig } from "vite";

const hub = "http://127.0.0.1:8000";

export default defineConfig({
  plugins: [vue({ features: { optionsAPI: false } })],
  // Relative URLs work under any path prefix.
  base: "./",
  server: {
    port: 3000,
    strictPort: true,
    proxy: { "/api": { target: hub }, "/ws": { target: hub, ws: true } },
  },
  build: {
    outDir: "../server/assets",
    emptyOutDir: true,
    modulePreload: false,
    // The output is committed, so its names carry no hash.
    rolldownOptions: {
      output: {
        entryFileNames: "assets/[name].js",
        chunkFileNames: "assets/[name].js",
        assetFileNames: "assets/[name][extname]",
      },
    },
  },
});
