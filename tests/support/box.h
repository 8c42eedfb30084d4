/* Shorthands for the one sandbox that most tests need, whose id is "box". */
#pragma once

#include "tests/support/api.h"

#include <sys/types.h>

#define BOX "/v1/sandboxes/box"
/* PROCESS("build") "/output" */
#define PROCESS(id) BOX "/processes/" id

/* Each of these gives the sandbox or the process, and fails the test on an error. */
struct reply *box_create(void);
struct reply *sandbox_create(const char *id);
/* Runs shell text and waits for its exit. */
struct reply *box_run(const char *command);
struct reply *sandbox_run(const char *sandbox, const char *command);
/* Starts shell text without waiting. */
struct reply *box_start(const char *id, const char *command);
/* box_start_with("{s:s, s:s, s:b}", "id", "p", "command", "cat", "stdin", true) */
#define box_start_with(...) assert_status(api_post(BOX "/processes", __VA_ARGS__), 201)
/* Waits for the process to exit or be lost. */
struct reply *box_wait(const char *id);

/* The standard output of a command that must succeed. */
const char *box_output(const char *command);
/* Waits until the process's log holds `part`. */
void box_wait_output(const char *id, const char *part);

/* Shell text that waits until the test calls box_open_gate, which needs no server. */
#define GATE(name) "until [ -e /workspace/" name " ]; do sleep 0.02; done"
void box_open_gate(const char *name);

/* On the host: "link", "guest.log" or "workspace/file" of the sandbox that box_create made. */
const char *box_path(const char *relative);
pid_t box_guest_pid(void);
/* Kills the guest, and waits until nothing of the sandbox runs. */
void box_kill(void);
