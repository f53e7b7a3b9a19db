packages:
  - packages/*
  - apps/*
  - tools/*

catalog:
  fp-ts: ^2.16.11

ignoredBuiltDependencies:
  - esbuild
