# Lands one split in each pod. The ConfigMap "orders-splits" has them under the keys 0, 1, 2 and so on.
apiVersion: batch/v1
kind: Job
metadata:
  name: orders-backfill
spec:
  completionMode: Indexed
  completions: 8 # the number of splits
  parallelism: 4
  backoffLimitPerIndex: 3
  podFailurePolicy:
    rules:
      - action: Ignore # an eviction is no fault of the split's
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
      - action: FailIndex # a wrong job file, data loss or a mismatch needs an operator
        onExitCodes: {operator: In, values: [2, 3]}
  template:
    metadata:
      labels: {app.kubernetes.io/name: weir, app.kubernetes.io/instance: orders-backfill}
    spec:
      restartPolicy: Never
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
            - --splits=/splits/$(JOB_COMPLETION_INDEX)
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
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe: # shows which pods are waiting on an outage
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
            - {name: splits, mountPath: /splits, readOnly: true}
            - {name: spool, mountPath: /tmp}
      volumes:
        - name: job
          configMap: {name: orders}
        - name: splits
          configMap: {name: orders-splits}
        - name: spool
          emptyDir: {}
