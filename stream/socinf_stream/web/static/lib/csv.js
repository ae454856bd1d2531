// Saves a table for a spreadsheet.

import { h } from "socinf/lib/dom.js";

function cell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = /^\s*[=+\-@]/.test(value) ? `'${value}` : value; // or a spreadsheet would run it as a formula
  return `"${text.replaceAll('"', '""')}"`;
}

export function csvButton(name, columns, rows) {
  function onclick() {
    const lines = [columns, ...rows.map((row) => columns.map((column) => cell(row[column])))];
    const text = `\ufeff${lines.map((line) => line.join(",")).join("\r\n")}\r\n`; // the mark tells Excel it is UTF-8
    const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
    h("a", { href, download: `${name.replace(/[^\p{L}\p{N}.]+/gu, "-")}.csv` }).click();
    URL.revokeObjectURL(href);
  }
  return h("button", { type: "button", onclick }, "Download CSV");
}
