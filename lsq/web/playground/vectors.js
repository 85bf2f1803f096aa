// These are the few pieces of linear algebra that the playground needs.

export const dot = (row, vector) => row.reduce((sum, cell, j) => sum + cell * vector[j], 0);

export const difference = (one, other) => Array.from(one, (value, j) => value - other[j]);

/** Returns the sum of the rows, each times its weight, added to `base` if there is one. */
export const combine = (weights, rows, base) =>
  Array.from(rows[0], (_, j) => rows.reduce((sum, row, i) => sum + weights[i] * row[j], base?.[j] ?? 0));

/** Solves a positive definite system by Gauss-Jordan elimination. */
export function solve(matrix, right) {
  let rows = matrix.map((row, i) => [...row, right[i]]);
  for (let k = 0; k < rows.length; k++) {
    const pivot = rows[k].map((cell) => cell / rows[k][k]);
    rows = rows.map((row, i) => (i === k ? pivot : row.map((cell, j) => cell - row[k] * pivot[j])));
  }
  return rows.map((row) => row.at(-1));
}
