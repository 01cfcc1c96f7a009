export function isLoopback(url: string): boolean {
  return URL.canParse(url) && /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/.test(new URL(url).hostname);
}
