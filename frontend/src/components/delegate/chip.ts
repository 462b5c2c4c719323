/** Something on the hub that a new task names. */
export interface Chip {
  id: string;
  label: string;
}
