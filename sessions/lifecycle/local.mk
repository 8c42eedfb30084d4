libsessions_a_SOURCES += \
	sessions/lifecycle/await.c \
	sessions/lifecycle/drain.c \
	sessions/lifecycle/drain.h \
	sessions/lifecycle/end.c \
	sessions/lifecycle/hold.c \
	sessions/lifecycle/hold.h \
	sessions/lifecycle/lifecycle.h \
	sessions/lifecycle/machine.c \
	sessions/lifecycle/restore.c \
	sessions/lifecycle/rollback.c \
	sessions/lifecycle/snapshot.c \
	sessions/lifecycle/snapshot.h \
	sessions/lifecycle/snapshot_ops.c \
	sessions/lifecycle/snapshot_take.c \
	sessions/lifecycle/start.c \
	sessions/lifecycle/steps.h \
	sessions/lifecycle/stop.c \
	sessions/lifecycle/suspend.c \
	sessions/lifecycle/sweep.c \
	sessions/store/snapshot_rows.c \
	sessions/store/snapshot_rows.h
