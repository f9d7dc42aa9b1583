// English or Spanish: the reader's choice if there is one, and otherwise the browser's.

import { remembered } from "dom";

const LANGUAGES = ["en", "es"];
const wishes = [remembered("localStorage", "language"), ...navigator.languages.map((tag) => tag.slice(0, 2)), "en"];

export let language = wishes.find((wish) => LANGUAGES.includes(wish));

export function switchLanguage() {
  language = LANGUAGES.find((other) => other !== language);
  remembered("localStorage", "language", language);
}

/** Of a phrase given as [English, Spanish], the one in the language of the moment. */
export const inLanguage = (phrase) => phrase[LANGUAGES.indexOf(language)];

/** From such phrases by name, an object that has each in the language of the moment. */
export const words = (phrases) => new Proxy(phrases, { get: (_, name) => inLanguage(phrases[name]) });

export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const listed = (parts, type) =>
  new Intl.ListFormat(language === "en" ? "en-GB" : language, { type }).format(parts);

export const number = (value, options) => new Intl.NumberFormat(language, options).format(value).replace("-", "−");
export const signed = (value) => number(value, { signDisplay: "exceptZero" });
