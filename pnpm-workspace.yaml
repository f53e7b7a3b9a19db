packages:
  - packages/*
  - apps/*
  - tools/*
  - examples

catalog:
  fp-ts: ^2.16.11

ignoredBuiltDependencies:
  - esbuild
