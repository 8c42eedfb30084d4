/* Structured logs: one JSON object a line, on standard error. Safe from any thread. */
#pragma once

enum log_level {
	LOG_LEVEL_DEBUG,
	LOG_LEVEL_INFO,
	LOG_LEVEL_WARN,
	LOG_LEVEL_ERROR,
};

/* Takes "debug", "info", "warn" or "error". Returns -1 for anything else. */
int log_set_level(const char *name);

/* `fields` is an event name, then pairs of a key and a text value, then NULL. */
void log_write(enum log_level level, const char *const *fields);

/* log_info("sandbox_started", "sandbox", id). A pair whose value is NULL is left out. */
#define log_at(level, ...) log_write(level, (const char *const[]){__VA_ARGS__, 0})
#define log_debug(...) log_at(LOG_LEVEL_DEBUG, __VA_ARGS__)
#define log_info(...) log_at(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warn(...) log_at(LOG_LEVEL_WARN, __VA_ARGS__)
#define log_error(...) log_at(LOG_LEVEL_ERROR, __VA_ARGS__)

/* A number as a value, valid to the end of the enclosing block. */
#define LOG_NUMBER(number) log_format_number((char[24]){0}, (long long)(number))
const char *log_format_number(char text[24], long long number);
