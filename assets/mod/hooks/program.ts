// `wavedeck setup` writes this file, with the program's full path.
export const PROGRAM = 'wavedeck'
