// A diff is one stop for Tab, however many lines it has. Enter goes to its lines, and the arrows from one to the next.

const STEPS: Partial<Record<string, number>> = { ArrowDown: 1, ArrowUp: -1 };

export function moveBetweenLines(event: KeyboardEvent) {
  const { currentTarget: list, target, key } = event;
  if (!(list instanceof HTMLElement)) return;
  const lines = [...list.querySelectorAll<HTMLElement>("button.gutter")];
  const [current, step] = [lines.findIndex((line) => line === target), STEPS[key]];
  const isInSight = (line: HTMLElement) =>
    line.getBoundingClientRect().top >= list.getBoundingClientRect().top;

  let next: HTMLElement | undefined;
  if (target === list && key === "Enter") next = lines.find(isInSight);
  else if (current >= 0 && step) next = lines[current + step];
  if (!next) return;
  event.preventDefault();
  next.focus();
}
