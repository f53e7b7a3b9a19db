#!/usr/bin/env node
import { defineCommands } from "./command-line.js";

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit();
});

await defineCommands().parseAsync();
