# Follows the job in the ConfigMap "orders", whose variables are in the Secret "orders".
# For more replicas, give the job a source.group.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: weir, app.kubernetes.io/instance: orders}
  template:
    metadata:
      labels: {app.kubernetes.io/name: weir, app.kubernetes.io/instance: orders}
    spec:
      terminationGracePeriodSeconds: 45 # longer than --drain-timeout
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: weir
          image: registry.example.com/weir:1
          args:
            - run
            - /job/orders.yaml
            - --memory=512Mi
            - --drain-timeout=30s
            - --spool-dir=/tmp
            - --listen=0.0.0.0:8080
            - --wait
            - --log-format=json
          envFrom:
            - secretRef: {name: orders, optional: true}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe: # an outage does not fail it, since a restart would not help
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe: # holds a rollout back until the new pod lands
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 640Mi, ephemeral-storage: 4Gi}
            limits: {cpu: "2", memory: 640Mi} # a quarter above --memory
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: job, mountPath: /job, readOnly: true}
            - {name: spool, mountPath: /tmp}
      volumes:
        - name: job
          configMap: {name: orders}
        - name: spool
          emptyDir: {} # on the node's disk: medium Memory would count against the limit
