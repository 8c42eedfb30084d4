#!/usr/bin/env bash
# usage: node.sh BUILD
#
# The first process of the namespaces that scripts/cluster makes: a control plane and one node, in
# $SANDBAR_CLUSTER. Each program has NAME.log and NAME.pid there, and is started again if it exits.
set -euo pipefail
(($$ == 1))

here=$(realpath "$(dirname "$0")") programs=$1 directory=$SANDBAR_CLUSTER
# shellcheck source=tests/engines/cgroups.sh
source "$here/../cgroups.sh"
cd "$directory"

NODE_ADDRESS=10.200.0.1
# The API's service. There is no kube-proxy, so the node has this address itself.
API_ADDRESS=10.96.0.1
VOLUMES=40

enclose() {
	local private setting
	mount_cgroups
	for private in /run /var/lib /var/log; do
		mount -t tmpfs tmpfs "$private"
	done
	# The kubelet insists on these, and would set them for the whole machine.
	for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
		kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
		echo "${setting#*=}" >/run/setting
		mount --bind /run/setting "/proc/sys/${setting%=*}"
		rm /run/setting
	done
	hostname node
	ip link set lo up
	ip link add node type veth peer name peer
	ip address add $NODE_ADDRESS/24 dev node
	ip address add $API_ADDRESS/32 dev node
	ip link set node up
	ip link set peer up
}

# certify NAME SUBJECT OPTION...
certify() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
		-keyout "$1.key" -out "$1.crt" -subj "$2" "${@:3}"
}

make_credentials() {
	local signed=(-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE)
	certify ca /CN=ca
	certify api /CN=api "${signed[@]}" -addext "subjectAltName=IP:127.0.0.1,IP:$API_ADDRESS"
	certify admin /O=system:masters/CN=admin "${signed[@]}"
	cat >kubeconfig <<-END
		apiVersion: v1
		kind: Config
		current-context: test
		contexts: [{name: test, context: {cluster: test, user: admin}}]
		clusters:
		- name: test
		  cluster:
		    server: https://127.0.0.1
		    certificate-authority-data: $(base64 -w0 ca.crt)
		users:
		- name: admin
		  user:
		    client-certificate: admin.crt
		    client-key-data: $(base64 -w0 admin.key)
	END
}

configure_node() {
	mkdir cni
	cat >cni/pods.conflist <<-END
		{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "bridge", "isGateway": true,
		 "ipam": {"type": "host-local", "subnet": "10.201.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
	END
	cat >containerd.toml <<-END
		version = 2
		root = "$directory/containerd"
		disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "pause:test"
		restrict_oom_score_adj = true
		disable_apparmor = true
		cni = {bin_dir = "/usr/lib/cni", conf_dir = "$directory/cni"}
	END
	cat >kubelet.yaml <<-END
		apiVersion: kubelet.config.k8s.io/v1beta1
		kind: KubeletConfiguration
		authentication: {x509: {clientCAFile: $directory/ca.crt}, webhook: {enabled: false}}
		authorization: {mode: AlwaysAllow}
		cgroupsPerQOS: false
		enforceNodeAllocatable: []
		evictionHard: {memory.available: 10Mi}
		failSwapOn: false
		imageGCHighThresholdPercent: 100
		makeIPTablesUtilChains: false
		oomScoreAdj: 0
		protectKernelDefaults: true
		resolvConf: ""
		volumePluginDir: /run/volume-plugins
	END
}

# keep PROGRAM ARGUMENT...
keep() {
	local round
	for ((round = 0; round < 10; round++)); do
		"$@" &
		echo $! >"$1.pid"
		wait $! || :
	done &>"$1.log" &
}

# scripts/cluster has the deadline.
await() {
	until "$@"; do sleep 0.3; done
}

# In place of a provisioner. Each is used once.
describe_volumes() {
	local i
	for ((i = 0; i < VOLUMES; i++)); do
		mkdir -p volumes/$i
		cat <<-END
			---
			apiVersion: v1
			kind: PersistentVolume
			metadata: {name: volume-$i}
			spec:
			  accessModes: [ReadWriteOnce]
			  capacity: {storage: 100Gi}
			  local: {path: $directory/volumes/$i}
			  nodeAffinity:
			    required:
			      nodeSelectorTerms:
			      - matchExpressions: [{key: kubernetes.io/hostname, operator: Exists}]
		END
	done
}

enclose
make_credentials
configure_node
# Its syncs would only slow the tests.
keep etcd --data-dir /run/etcd
keep containerd --config containerd.toml
keep kube-apiserver --etcd-servers http://127.0.0.1:2379 --secure-port 443 \
	--advertise-address $NODE_ADDRESS --service-cluster-ip-range ${API_ADDRESS%.1}.0/24 \
	--tls-cert-file api.crt --tls-private-key-file api.key --client-ca-file ca.crt \
	--authorization-mode RBAC --service-account-issuer https://$API_ADDRESS \
	--service-account-key-file api.crt --service-account-signing-key-file api.key \
	--kubelet-client-certificate admin.crt --kubelet-client-key admin.key \
	--kubelet-preferred-address-types InternalIP --feature-gates SizeBasedListCostEstimate=false
await ctr version
bash "$here/images.sh" "$programs" | ctr --namespace k8s.io images import -
await curl -sf --cacert ca.crt https://127.0.0.1/readyz

control=(--kubeconfig kubeconfig --leader-elect=false --secure-port 0)
keep kubelet --config kubelet.yaml --kubeconfig kubeconfig --root-dir "$directory/kubelet" \
	--cert-dir "$directory/kubelet/pki" --node-ip $NODE_ADDRESS
keep kube-scheduler "${control[@]}"
keep kube-controller-manager "${control[@]}" --root-ca-file ca.crt --kube-api-qps 200 \
	--flex-volume-plugin-dir /run/volume-plugins --controllers "$(printf '%s-controller,' \
		node-lifecycle taint-eviction persistentvolume-binder persistentvolumeclaim-protection \
		serviceaccount root-ca-certificate-publisher statefulset)-ttl-controller"
describe_volumes | kubectl create --validate=false -f -
await kubectl wait --for condition=Ready node/node
await kubectl get serviceaccount default
touch ready
wait
