import { computed } from "vue";
import { useRoute, useRouter } from "vue-router";

/**
 * A filter that lives in the URL, so that it can be shared and survives Back. Empty means unset.
 * Changing a filter returns to the first page, and turning the `page` is a step in the browser's history.
 */
export function useQueryParameter(name: string) {
  const route = useRoute();
  const router = useRouter();
  return computed({
    get: () => [route.query[name]].flat()[0] ?? "",
    set(value) {
      const query = { ...route.query, page: undefined, [name]: value || undefined };
      void router.push({ query, replace: name !== "page" });
    },
  });
}
