/** tools/build/bundle.mjs resolves such an import to a module and all that it imports, as the text of one script. */
declare module "*?minified" {
  const source: string;
  export default source;
}
