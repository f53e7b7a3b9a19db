/** What generated code needs from whoever runs it. Both sides compile this text. */
export const MACHINE_DECLARATION = `typedef struct residua_machine residua_machine;
typedef void residua_task(const residua_machine *context, const void *arguments, int64_t task, int64_t thread);

struct residua_machine {
  /* Both are aligned to 64 bytes, and never move. */
  char *constants;
  char *workspace;
  /* Runs each task below count, and waits for them all. Only a program with several threads calls it.
     The arguments take a multiple of 8 bytes, and a task may be given a copy of them that is aligned to 8. */
  void (*parallel)(const residua_machine *context, residua_task *task, const void *arguments, size_t bytes, int64_t count);
  /* Whether the first bytes of the workspace could be made usable. */
  bool (*reserve)(const residua_machine *context, int64_t bytes);
  /* Milliseconds on a steady clock. */
  double (*clock)(void);
  /* For the functions above to use as they like. */
  void *owner;
};`;
