// How Feishu shows a text message or a card of schema 2.0. The mock knows three kinds of card element.
import { z } from "zod";

import type { Content } from "../service.ts";

const Words = z.strictObject({ tag: z.enum(["plain_text", "lark_md"]), content: z.string() });
const Element = z.discriminatedUnion("tag", [
  z.strictObject({ tag: z.literal("div"), text: Words }),
  z.strictObject({ tag: z.literal("markdown"), content: z.string() }),
  z.strictObject({
    tag: z.literal("button"),
    text: z.strictObject({ tag: z.literal("plain_text"), content: z.string().max(100) }),
    type: z.enum(["default", "primary", "danger"]).optional(),
    width: z.enum(["default", "fill"]).optional(),
    behaviors: z.tuple([z.strictObject({ type: z.literal("callback"), value: z.looseObject({}) })]),
  }),
]);
const Template = z.enum(["default", "blue", "green", "grey", "orange", "red", "yellow"]);
const Card = z.strictObject({
  schema: z.literal("2.0"),
  config: z.object({ update_multi: z.literal(true).optional() }).optional(),
  header: z.strictObject({ title: Words, template: Template.optional() }).optional(),
  body: z.strictObject({ elements: z.array(Element).max(200) }),
});

/** Feishu finds this markup even in a message of the type `text`. */
const MARKUP = {
  mention: /<at\s[^>]*>(.*?)<\/at>/g,
  link: /\[([^\]]+)\]\([^)]+\)/g,
  bold: /(?:\*\*|<b>)(.+?)(?:\*\*|<\/b>)/g,
};

export function showText(content: unknown): Content {
  const markup = new Set<string>();
  const text = interpret(z.object({ text: z.string().min(1) }).parse(content).text, markup);
  return { text, markup: [...markup], buttons: [] };
}

export function showCard(content: unknown): Content {
  const { header, body } = Card.parse(content);
  const markup = new Set<string>();
  const show = (words: z.infer<typeof Words>) =>
    words.tag === "plain_text" ? words.content : interpret(words.content, markup);
  const lines = header ? [show(header.title)] : [];
  const buttons: Content["buttons"] = [];
  for (const element of body.elements) {
    if (element.tag === "div") lines.push(show(element.text));
    else if (element.tag === "markdown") lines.push(showMarkdown(element.content, markup));
    else buttons.push([element.text.content, element.behaviors[0].value]);
  }
  return { text: lines.join("\n"), markup: [...markup], buttons };
}

/** As in CommonMark, a block of code ends at the first fence that is no shorter than its opening one. */
function showMarkdown(source: string, markup: Set<string>): string {
  const [, , code, rest = ""] = /^(`{3,})\w*\n(.*?)\n {0,3}\1`* *(\n.*)?$/s.exec(source) ?? [];
  if (code === undefined) return interpret(source, markup);
  markup.add("pre");
  return code + interpret(rest, markup);
}

function interpret(source: string, markup: Set<string>): string {
  let text = source;
  for (const [name, pattern] of Object.entries(MARKUP)) {
    if (text.search(pattern) >= 0) markup.add(name);
    text = text.replace(pattern, "$1");
  }
  return text;
}
