// Characters that show as nothing, or reorder their neighbours, and so could disguise a command.

const INVISIBLE = /(?![\t\n]|\r\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/u;
/** These are made with joiners and selectors, and hide nothing. */
const EMOJI =
  /\p{Extended_Pictographic}\p{Emoji_Modifier}?\uFE0F?(?:\u200D\p{Extended_Pictographic}\p{Emoji_Modifier}?\uFE0F?)*/u;
const EITHER = new RegExp(`(${EMOJI.source})|${INVISIBLE.source}`, "gu");

export function revealInvisible(text: string): string {
  return text.replace(
    EITHER,
    (found, emoji?: string) => emoji ?? `\\u{${(found.codePointAt(0) ?? 0).toString(16)}}`,
  );
}
