/* A process as the operations give it, turned into Substrate's message. */
#pragma once

#include "base/json.h"
#include "server/substrate/methods.h"

/* The message, with what it points to. It also borrows from the JSON. */
struct process_message {
	Ateenv__V1alpha__Process message;
	Google__Protobuf__Timestamp started_at;
	Google__Protobuf__Timestamp finished_at;
};

void process_message_init(struct process_message *described, const json_t *process);
void process_message_free(struct process_message *described);

#define auto_process_message __attribute__((cleanup(process_message_free)))

/* It has exited, or was lost. */
bool process_is_over(const json_t *process);
