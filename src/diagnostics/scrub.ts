const mask = "****";

/** Masking anything shorter would garble ordinary words, and give the value away by doing so. */
const shortestSecret = 4;

/** Masks each secret wherever it appears in the text, also when URL-encoded or JSON-escaped. */
export function scrub(text: string, secrets: string[]): string {
  const forms = new Set(secrets.flatMap(withAndWithoutScheme).flatMap(encodingsOf));
  if (forms.size === 0) return text;
  const longestFirst = [...forms].sort((a, b) => b.length - a.length);
  return longestFirst.reduce((scrubbed, form) => scrubbed.replaceAll(form, mask), text);
}

function withAndWithoutScheme(secret: string): string[] {
  const whole = secret.trim().toWellFormed();
  return [whole, whole.replace(/^(?:bearer|basic|token)\s+/i, "")].filter((part) => part.length >= shortestSecret);
}

function encodingsOf(secret: string): string[] {
  const inForm = new URLSearchParams({ s: secret }).toString().slice(2);
  return [secret, encodeURIComponent(secret), encodeURI(secret), inForm, JSON.stringify(secret).slice(1, -1)];
}
