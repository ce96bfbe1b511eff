import { stemmer } from "stemmer";

/** English function words, which say nothing of what a tool does. */
const stopWords = new Set(
  `a about also am an and any are as at be been being both but by can could did do does each for from had has have he her
  here his how i if in into is it its may me might must my no nor not of on onto or our please shall she should so some
  such than that the their them then there these they this those through to too upon us via was we were what when where
  whether which while who whom whose why will with within would you your`.split(/\s+/),
);

const unspacedScripts =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]+/gu;
const caseChange = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
const segmenter = new Intl.Segmenter("en", { granularity: "word" });

/** The words of prose or of a name. `listPullRequests` gives itself and its parts, so `GitHub` finds `github`. */
export function wordsOf(text: string): string[] {
  const words: string[] = [];
  const spaced = text.normalize("NFKC").replace(unspacedScripts, (run) => {
    words.push(...unspacedWords(run));
    return " ";
  });
  for (const word of spaced.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []) {
    const parts = word === word.toLowerCase() ? [] : word.split(caseChange);
    words.push(word, ...(parts.length > 1 ? parts : []));
  }
  return words;
}

/** The form under which a word is indexed and looked up. Undefined for one that is not. */
export function termOf(word: string): string | undefined {
  const lower = word.toLowerCase();
  if (stopWords.has(lower)) return undefined;
  const plain = /^\w+$/.test(lower) ? lower : lower.normalize("NFD").replace(/(?<=[a-z])\p{M}+/gu, "");
  return /^[a-z]+$/.test(plain) ? stemmer(plain) : plain;
}

/** A dictionary may cut the same characters differently in a query, so each pair of characters counts as well. */
function unspacedWords(run: string): string[] {
  const words = Array.from(segmenter.segment(run), ({ segment }) => segment);
  const known = new Set(words);
  const characters = [...run];
  const pairs = characters.slice(1).map((second, index) => characters[index] + second);
  return [...words, ...pairs.filter((pair) => !known.has(pair))];
}
