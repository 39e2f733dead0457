export function counted(count: number, singular: string, plural = `${singular}s`): string {
  return `${count.toLocaleString('en-US')} ${count === 1 ? singular : plural}`;
}

/** "a, b and c", or past `most` items, "a, b and 7 more". */
export function listed(items: readonly string[], most = 3, conjunction = 'and'): string {
  const shown =
    items.length > most + 1 ? [...items.slice(0, most), counted(items.length - most, 'more', 'more')] : items;
  return shown.length <= 1 ? shown.join('') : `${shown.slice(0, -1).join(', ')} ${conjunction} ${shown.at(-1)}`;
}

export function truncated(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 3)}...`;
}

/** Another program's words, on one line and in quotes, for a sentence that brings its own full stop. */
export function quotation(message: string, most = 300): string {
  return `"${truncated(
    message
      .trim()
      .replace(/\s+/g, ' ')
      .replace(/[., ]{1,9}$/, ''),
    most,
  )}"`;
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
