export function countLines(text: string): number {
  return text.split("\n").length - Number(text.endsWith("\n"));
}
