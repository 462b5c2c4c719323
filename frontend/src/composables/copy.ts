import { ref } from "vue";

const CONFIRMATION_MS = 2000;

export function useCopy() {
  const label = ref<"Copy" | "Copied" | "Not copied">("Copy");

  async function copy(text: string) {
    label.value = await write(text).then(
      () => "Copied" as const,
      () => "Not copied" as const,
    );
    setTimeout(() => (label.value = "Copy"), CONFIRMATION_MS);
  }

  return { label, copy };
}

async function write(text: string) {
  if (isSecureContext) return navigator.clipboard.writeText(text);
  // A page that is served over plain HTTP has only the old way.
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  // eslint-disable-next-line @typescript-eslint/no-deprecated
  if (!document.execCommand("copy")) throw new Error("The browser refuses to copy.");
}
