# Apart from the server's namespace, so that its rights reach no pod but the sandboxes.
apiVersion: v1
kind: Namespace
metadata:
  name: sandbar-boxes
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: sandbar-deny-all
  namespace: sandbar-boxes
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/managed-by: sandbar
  policyTypes: [Ingress, Egress]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sandbar
  namespace: sandbar-boxes
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, delete]
  # A WebSocket is opened with GET, and newer releases ask for both.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [create, get, delete]
  # Only to say why a pod does not start.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    resourceNames: [sandbar-deny-all]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sandbar
  namespace: sandbar-boxes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: sandbar
subjects:
  - kind: ServiceAccount
    name: sandbar
    namespace: sandbar
