/** Text for a notification, dialog or quick pick, where `[title](command:…)` would be a live link and `$(name)` an icon. */
export const plainText = (text: string): string => text.replace(/([\]$])\(/g, '$1\u200b(');

/** Markdown that shows `text` as it is: every mark is escaped, so nothing in it becomes a link, an image or an icon. */
export const inertMarkdown = (text: string): string => text.replace(/[!-/:-@[-`{-~]/g, '\\$&').replace(/\r?\n[ \t]*/g, '  \n');
