import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const project = join(import.meta.dir, "../..");
const manual = readdirSync(join(project, "docs"), { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);

const proseOf = (page: string) => readFileSync(join(project, page), "utf8").replace(/^```.*?^```/gms, "");
const found = (page: string, pattern: RegExp) => [...proseOf(page).matchAll(pattern)].map(([, text]) => text!);
const linksIn = (page: string) => found(page, /\]\((?!https?:)(.*?)\)/g);

/** As GitHub makes them. */
const anchorsIn = (page: string) =>
  found(page, /^#+ (.*)/gm).map((title) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test.each(["README.md", "CHANGELOG.md", ...manual])("every link in %s leads somewhere", (page) => {
  const broken = linksIn(page).filter((link) => {
    const [path, anchor] = link.split("#");
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(project, target)) || (anchor !== undefined && !anchorsIn(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test("the README lists every page", () => {
  expect(linksIn("README.md")).toEqual(expect.arrayContaining(manual));
});

test.each(["docs/architecture.md", "docs/development.md"])("the code that %s names is there", (page) => {
  const paths = found(page, /`((?!dist\/)[a-z]+\/[\w/.-]+(?:\/|\.ts))`/g);
  expect(paths).not.toBeEmpty();
  expect(paths.filter((path) => ![".", "src"].some((root) => existsSync(join(project, root, path))))).toEqual([]);
});
