// A reviewer's comments on the lines of a change. They stay in the browser until they go out as one follow-up.
import { computed, reactive, ref } from "vue";
import { useDraft } from "../../composables/draft.ts";

const TITLE_CHARS = 72;

export interface Place {
  path: string;
  /** Its number in the new file, or for a removed line in the old one. */
  line: number;
  isRemoved: boolean;
  quote: string;
}

export interface Comment extends Place {
  id: string;
  text: string;
}

export type Comments = ReturnType<typeof useComments>;

/** A revision and its whole thread number their removed lines differently, so the line's text counts too. */
const idOf = ({ path, line, isRemoved, quote }: Place) => JSON.stringify([path, line, isRemoved, quote]);
export const describe = ({ path, line, isRemoved }: Place) =>
  isRemoved ? `${path}, removed line ${line}` : `${path}:${line}`;

export function useComments(task: string) {
  const all = useDraft<Comment[]>(`comments:${task}`, []);
  const byId = computed(() => new Map(all.value.map((comment) => [comment.id, comment])));

  /** The one whose field is to get the focus. */
  const wanted = ref<string>();

  const comments = reactive({
    written: computed(() => all.value.filter(({ text }) => text.trim())),

    at: (place: Place) => byId.value.get(idOf(place)),

    open(place: Place) {
      wanted.value = idOf(place);
      if (!comments.at(place)) all.value = [...all.value, { ...place, id: idOf(place), text: "" }];
    },

    /** True once after each `open`, so that a field does not take the focus whenever it comes into sight. */
    takeFocus(id: string) {
      if (wanted.value !== id) return false;
      wanted.value = undefined;
      return true;
    },

    write(id: string, text: string) {
      all.value = all.value.map((comment) => (comment.id === id ? { ...comment, text } : comment));
    },

    remove(id: string) {
      all.value = all.value.filter((comment) => comment.id !== id);
    },

    clear() {
      all.value = [];
    },
  });
  return comments;
}

export function followUpOf(earlierTitle: string, message: string, comments: Comment[]) {
  const inOrder = comments.toSorted((a, b) => a.path.localeCompare(b.path) || a.line - b.line);
  const paragraphs = inOrder.map((it) => `${describe(it)}\n\n    ${it.quote.trim()}\n\n${it.text.trim()}`);
  const heading = paragraphs.length ? "Comments on lines of your change:" : "";
  const headline = message.trim() || `Address the review of "${earlierTitle}"`;
  const letters = Array.from(headline.replace(/\n.*/s, "").replace(/\p{Cc}/gu, " "));
  return {
    title: letters.slice(0, TITLE_CHARS).join("") + (letters.length > TITLE_CHARS ? "…" : ""),
    description: [message.trim(), heading, ...paragraphs].filter(Boolean).join("\n\n"),
  };
}
