EXTRA_DIST += tests/engines/cgroups.sh tests/engines/kubernetes/gate.py \
	tests/engines/kubernetes/images.sh tests/engines/kubernetes/node.sh

tests_engine_tests_SOURCES += \
	tests/engines/kubernetes/cluster.c \
	tests/engines/kubernetes/cluster.h \
	tests/engines/kubernetes/cost.c \
	tests/engines/kubernetes/deployed.c \
	tests/engines/kubernetes/outages.c \
	tests/engines/kubernetes/pods.c
