/** Text for a notification, dialog or quick pick, where `[title](command:…)` would be a live link and `$(name)` an icon. */
export const plainText = (text: string): string => text.replace(/([\]$])\(/g, '$1\u200b(');
