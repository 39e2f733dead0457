import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { projectRoot } from '../support/programs.ts';

const files = readdirSync(join(projectRoot, 'docs'), { recursive: true });
const pages = ['README.md', ...files.filter((file) => file.endsWith('.md')).map((file) => join('docs', file))];
const tokensOf = (page) => new MarkdownIt().parse(readFileSync(join(projectRoot, page), 'utf8'), {});

/** As GitHub makes them. */
const anchorsOf = (page) =>
  tokensOf(page)
    .filter((_, index, tokens) => tokens[index - 1]?.type === 'heading_open')
    .map(({ content }) =>
      content
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );

const linksOf = (page) =>
  tokensOf(page)
    .flatMap(({ children }) => children ?? [])
    .map((token) => token.attrGet('href') ?? token.attrGet('src'))
    .filter((link) => link && !URL.canParse(link))
    .map((link) => link.split('#'))
    .map(([path, anchor]) => ({ page, target: path ? join(dirname(page), path) : page, anchor }));

const links = pages.flatMap(linksOf);

test('every relative link and anchor in the manual resolves', () => {
  const resolves = ({ target, anchor }) =>
    existsSync(join(projectRoot, target)) && (!anchor || anchorsOf(target).includes(anchor));
  expect(links.filter((link) => !resolves(link))).toEqual([]);
});

test('every page is linked from another', () => {
  const linked = links.filter(({ page, target }) => page !== target).map(({ target }) => target);
  expect(pages.filter((page) => !linked.includes(page))).toEqual([]);
});
