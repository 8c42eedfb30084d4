#include "guest/processes/keeper.h"

#include "base/fd.h"
#include "guest/processes/descendants.h"
#include "guest/processes/keeper_pool.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define SESSION_POLL_MS 200

static void finish(struct keeper *keeper)
{
	keeper->stage = KEEPER_DONE;
	child_dismiss(&keeper->self, SIGKILL);
	child_forget(&keeper->leader);
	watch_close(&keeper->reports);
	timer_stop(&keeper->session_poll);
}

void keeper_fail(struct keeper *keeper, const struct error *err)
{
	keeper->failure = mem_alloc(sizeof *err);
	*keeper->failure = *err;
	keeper->exit_code = err->code == E_NOT_FOUND ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	finish(keeper);
}

static void record_status(struct keeper *keeper, const siginfo_t *status)
{
	bool exited = status->si_code == CLD_EXITED;
	keeper->has_status = true;
	keeper->signal = exited ? 0 : status->si_status;
	keeper->exit_code = exited ? status->si_status : EXIT_SIGNAL_BASE + status->si_status;
	child_forget(&keeper->leader);
}

static void apply_report(struct keeper *keeper, const struct report *report)
{
	keeper->loses_orphans = report->loses_orphans;
	switch (report->kind) {
	case REPORT_FORKED:
		keeper->leader_pid = report->leader;
		child_watch(&keeper->leader, report->leader);
		descendants_forget();
		break;
	case REPORT_FAILED:
		keeper_fail(keeper, &report->error);
		break;
	case REPORT_STARTED:
		keeper->leader_pid = report->leader;
		keeper->stage = KEEPER_RUNNING;
		break;
	case REPORT_EXITED:
		record_status(keeper, &report->status);
		break;
	case REPORT_OUTLIVED:
		keeper->stage = KEEPER_OUTLIVED;
		break;
	case REPORT_ALONE:
		watch_set(&keeper->reports, 0);
		if (keeper->self.pid > 0)
			keeper_pool_return(&keeper->self, fd_take(&keeper->reports.fd));
		if (keeper->loses_orphans)
			timer_start(&keeper->session_poll, 0);
		else
			finish(keeper);
		break;
	}
}

static void read_reports(struct keeper *keeper)
{
	while (keeper->reports.fd >= 0) {
		struct report report;
		ssize_t got = read(keeper->reports.fd, &report, sizeof report);
		if (got < 0 && errno == EAGAIN)
			return;
		if (got == sizeof report)
			apply_report(keeper, &report);
		else
			watch_close(&keeper->reports);
	}
}

static void reports_ready(struct watch *watch)
{
	struct keeper *keeper = container_of(watch, struct keeper, reports);
	read_reports(keeper);
	keeper->changed(keeper);
}

/* Without a keeper, nothing announces the end of the last descendant. */
static void poll_session(struct timer *timer)
{
	struct keeper *keeper = container_of(timer, struct keeper, session_poll);
	struct error err;
	if (keeper_signal(keeper, 0, &err) == 0) {
		finish(keeper);
	} else {
		keeper->stage = KEEPER_OUTLIVED;
		timer_start(timer, SESSION_POLL_MS);
	}
	keeper->changed(keeper);
}

static void leader_ended(struct child *child, const siginfo_t *status)
{
	struct keeper *keeper = container_of(child, struct keeper, leader);
	record_status(keeper, status);
	if (keeper->self.pid == 0)
		timer_start(&keeper->session_poll, 0);
}

static bool is_our_child(pid_t pid)
{
	siginfo_t status;
	return waitid(P_PID, (id_t)pid, &status, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static void take_over(struct keeper *keeper)
{
	if (keeper->has_status) {
		timer_start(&keeper->session_poll, 0);
	} else if (keeper->leader_pid > 0 && is_our_child(keeper->leader_pid)) {
		keeper->stage = KEEPER_RUNNING;
		child_watch(&keeper->leader, keeper->leader_pid);
	} else {
		struct error err;
		fail(&err, E_UNAVAILABLE, "the process was killed before it could start");
		keeper_fail(keeper, &err);
	}
}

static void keeper_ended(struct child *child, const siginfo_t *status)
{
	struct keeper *keeper = container_of(child, struct keeper, self);
	read_reports(keeper);
	watch_close(&keeper->reports);
	/* What killed this one may have hit the spare too, which would then take work and die. */
	keeper_pool_clear();
	if (keeper->stage != KEEPER_DONE)
		take_over(keeper);
	keeper->changed(keeper);
}

void keeper_init(struct keeper *keeper, void (*changed)(struct keeper *))
{
	*keeper = (struct keeper){
		.changed = changed,
		.self = {.ended = keeper_ended},
		.leader = {.ended = leader_ended},
		.reports = {.fd = -1, .ready = reports_ready},
		.session_poll = {.fire = poll_session},
	};
}

int keeper_start(struct keeper *keeper, json_t *request, const int stdio[STDIO_ENDS],
		 const struct shell_session *session, struct error *err)
{
	auto_json json_t *work = json_copy(request);
	json_object_del(work, "input");
	json_object_set_new(work, "knows_baseline", json_boolean(session->known != NULL));
	json_object_set_new(work, "save_path",
			    session->save_path != NULL ? json_string(session->save_path)
						       : json_null());
	int fds[KEEPER_FDS] = {stdio[0], stdio[1],
			       stdio[2], [KEEPER_BASELINE] = session->baseline_fd,
			       [KEEPER_SIGNALLER] = stdio[STDIO_SIGNALLER]};
	keeper->reports.fd = keeper_pool_assign(&keeper->self, work, fds, err);
	if (keeper->reports.fd < 0)
		return -1;
	watch_set(&keeper->reports, EPOLLIN);
	return 0;
}

int keeper_signal(struct keeper *keeper, int signal, struct error *err)
{
	if (keeper->stage == KEEPER_DONE)
		return 0;
	struct family family = {.ancestor = keeper->self.pid};
	if (keeper->loses_orphans)
		family.mark = keeper->leader_pid;
	if (family.ancestor == 0 || keeper->loses_orphans)
		family.session = keeper->leader_pid;
	return descendants_signal(family, signal, err);
}

void keeper_free(struct keeper *keeper)
{
	free(keeper->failure);
}
