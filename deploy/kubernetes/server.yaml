apiVersion: v1
kind: Namespace
metadata:
  name: sandbar
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sandbar
  namespace: sandbar
---
# Headless, so that each server has a name of its own: sandbar-0.sandbar.sandbar.svc
apiVersion: v1
kind: Service
metadata:
  name: sandbar
  namespace: sandbar
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: sandbar
  ports:
    - name: api
      port: 7777
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: sandbar
  namespace: sandbar
spec:
  # Servers share nothing. Read docs/scaling.md before adding one.
  replicas: 1
  serviceName: sandbar
  selector:
    matchLabels:
      app.kubernetes.io/name: sandbar
  template:
    metadata:
      labels:
        app.kubernetes.io/name: sandbar
    spec:
      serviceAccountName: sandbar
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        # Otherwise each start would open the token and the secrets' key to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: sandbard
          image: sandbar
          args:
            - --listen=0.0.0.0:7777
            - --allow-clear-text
            - --allow-host=$(POD_NAME).sandbar.$(POD_NAMESPACE).svc
            - --allow-host=$(POD_NAME).sandbar.$(POD_NAMESPACE).svc.cluster.local
            - --log-total-bytes=20G
          env:
            - name: SANDBAR_STATE
              value: /var/lib/sandbar/state
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          ports:
            - name: api
              containerPort: 7777
          startupProbe:
            httpGet: {path: /healthz, port: api}
            periodSeconds: 1
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /healthz, port: api}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: api}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 250m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: state
              mountPath: /var/lib/sandbar
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 30Gi
