# Alerts for Weir; docs/monitoring.md explains them. Every worker of a job reports the same
# lag, so most rules group by weir_job. Change the thresholds to suit your jobs.
groups:
  - name: weir
    rules:
      - alert: WeirDown
        expr: up{job="weir"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Weir at {{ $labels.instance }} does not answer."

      - alert: WeirJobFailed
        expr: max by (weir_job) (weir_job_state{state="failed"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.weir_job }} has failed. Its log gives the cause and the next step."

      - alert: WeirRetentionNear
        expr: min by (weir_job) (weir_retention_left_seconds < 6 * 3600 and weir_retention_left_seconds < weir_lag_seconds)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Kafka may delete records that {{ $labels.weir_job }} has not landed in {{ $value | humanizeDuration }}."

      - alert: WeirDataLost
        # A run meets a loss as it starts, so its counter may never be scraped at 0.
        expr: |
          sum by (weir_job) (increase(weir_lost_offsets_total[1h]) > 0
            or (weir_lost_offsets_total > 0 unless weir_lost_offsets_total offset 1h))
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.weir_job }} has skipped offsets that retention had deleted. weir audit lists them."

      - alert: WeirTopicStopped
        expr: max by (weir_job) (weir_stopped_topics) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A topic of {{ $labels.weir_job }} has stopped. Its log gives the cause and the next step."

      - alert: WeirLagging
        expr: max by (weir_job) (weir_lag_seconds) > 15 * 60 unless on (weir_job) weir_job_state{state="suspended"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.weir_job }} is {{ $value | humanizeDuration }} behind."

      - alert: WeirJobWaiting
        expr: max by (weir_job) (weir_job_state{state="waiting"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.weir_job }} is waiting for a service. Its log names it."

      - alert: WeirJobRestarting
        expr: sum by (weir_job) (increase(weir_restarts_total[30m])) > 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.weir_job }} keeps failing and starting again."

      - alert: WeirCommitUnpublished
        expr: max by (weir_job) (weir_oldest_unpublished_seconds) > 10 * 60
        labels: {severity: warning}
        annotations:
          summary: "Files that {{ $labels.weir_job }} committed {{ $value | humanizeDuration }} ago are not yet visible."

      - alert: WeirRejecting
        expr: |
          sum by (weir_job) (rate(weir_records_total{outcome="rejected"}[15m]))
            / sum by (weir_job) (rate(weir_records_total[15m])) > 0.01
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.weir_job }} rejects {{ $value | humanizePercentage }} of its records. weir rejects list says why."

      - alert: WeirCommitsSlow
        expr: histogram_quantile(0.9, sum by (weir_job, le) (rate(weir_commit_duration_seconds_bucket[15m]))) > 60
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Commits of {{ $labels.weir_job }} take over a minute."

      - alert: WeirWorkersConflict
        expr: sum by (weir_job) (increase(weir_commit_conflicts_total[15m])) > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Workers of {{ $labels.weir_job }} keep reading the same records. Stop one, or set source.group."

      - alert: WeirBadEdit
        expr: max by (weir_job) (weir_bad_edit) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The file of {{ $labels.weir_job }} is not valid, so it is not what runs."

      - alert: WeirStatusUnknown
        expr: max by (weir_job) (weir_status_age_seconds > 120 or weir_status_failing == 1)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The lag of {{ $labels.weir_job }} cannot be measured, so the alerts on it are blind. Try weir status."
