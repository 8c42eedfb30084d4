/* The first step of each operation in the table. The OpenAPI document says what they do. */
#pragma once

#include "sessions/operation.h"

/* server_ops.c */
call_step get_health, get_openapi, list_backends, list_tools, shut_down;
/* access/ */
call_step who_am_i, create_token, list_tokens, revoke_token, rotate_server_token, create_ticket;
call_step list_tenants, get_tenant, put_tenant, delete_tenant;
call_step create_login, redeem_login;
/* metrics/metrics.c */
call_step get_metrics;
/* templates/templates.c */
call_step list_templates, get_template, put_template, delete_template;
/* templates/setup.c */
call_step read_setup_output;
/* sandbox_ops.c */
call_step list_sandboxes, get_sandbox, get_usage, delete_sandbox, delete_sandboxes;
/* sandbox_create.c */
call_step create_sandbox, fork_sandbox;
/* lifecycle/suspend.c */
call_step suspend_sandbox, resume_sandbox, suspend_if_idle;
/* lifecycle/snapshot_ops.c */
call_step create_snapshot, list_snapshots, get_snapshot, delete_snapshot;
/* lifecycle/rollback.c */
call_step roll_back_sandbox;
/* sandbox_update.c */
call_step update_sandbox, change_egress;
/* network/egress.c */
call_step list_refusals;
/* secrets/secret_ops.c */
call_step list_secrets, get_secret, put_secret, delete_secret;
/* process_start.c */
call_step start_process;
/* process_get.c */
call_step get_process, list_processes;
/* process_control.c */
call_step write_input, signal_process, resize_process;
/* output.c */
call_step read_output;
/* output_search.c */
call_step search_output;
/* screen/get_screen.c */
call_step get_screen;
/* audit/ */
call_step list_events, get_events_head, verify_events, purge_sandbox;
/* shell/session_ops.c */
call_step list_sessions, get_session, delete_session;
/* guest_call.c: boots the sandbox and passes the call on, as the table's `guest_method`. */
call_step guest_operation;
/* The same, but it fails rather than boot the sandbox. */
call_step running_guest_operation;
