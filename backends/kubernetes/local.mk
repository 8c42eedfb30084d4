libbackends_a_SOURCES += \
	backends/kubernetes/api.c \
	backends/kubernetes/api.h \
	backends/kubernetes/backend.c \
	backends/kubernetes/cluster.c \
	backends/kubernetes/cluster.h \
	backends/kubernetes/credential_plugin.c \
	backends/kubernetes/credential_plugin.h \
	backends/kubernetes/kubeconfig.c \
	backends/kubernetes/kubeconfig.h \
	backends/kubernetes/link.c \
	backends/kubernetes/link.h \
	backends/kubernetes/login.c \
	backends/kubernetes/login.h \
	backends/kubernetes/manifests.c \
	backends/kubernetes/manifests.h \
	backends/kubernetes/pod.c \
	backends/kubernetes/pod.h \
	backends/kubernetes/status.c \
	backends/kubernetes/status.h \
	backends/kubernetes/storage.c \
	backends/kubernetes/storage.h \
	backends/kubernetes/watch.c \
	backends/kubernetes/watch.h \
	backends/kubernetes/wire.c \
	backends/kubernetes/wire.h \
	backends/kubernetes/yaml.c \
	backends/kubernetes/yaml.h
